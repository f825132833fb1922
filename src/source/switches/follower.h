/* Turns the records of the rings into charges, and those into the sums of a breakdown. */
#pragma once

#include "cpu_counts.h"
#include "merge.h"
#include "tally/polling.h"
#include "thread_counts.h"

struct follower {
    struct tally tally;
    struct rings rings;
    struct merge merge;
    struct polling polling;
    struct cpu_counts *cpu_counts; /* by CPU */
    struct thread_counts thread_counts;
    uint64_t swept_ns;
};

/* Nothing is opened but the descriptor that wakes the tracker. Returns false if that fails. */
bool follower_init(struct follower *follower, const struct target *target, uint32_t cpu_count,
                   size_t ring_bytes);
void follower_free(struct follower *follower);

/* Follows the records up to a time that has passed. */
void follower_read(struct follower *follower, uint64_t until_ns);

/* Also charges each CPU's time until then. The events of the `stopped` CPUs have ended. */
void follower_advance(struct follower *follower, uint64_t until_ns, const struct cpuset *stopped);

/* Adds what has been charged so far to the sum. */
void follower_flush(struct follower *follower, struct breakdown_sum *sum);

/* Whether so much has been charged that it must be flushed, to keep memory bounded. */
bool follower_is_full(const struct follower *follower);

void follower_end_interval(struct follower *follower, const struct interval_end *end,
                           struct breakdown_sum *sum);
