/* Turns the records of the rings into charges, and those into the sums of a breakdown. */
#pragma once

#include "accounting/polling.h"
#include "cpu_counts.h"
#include "merge.h"
#include "thread_counts.h"

struct consumer {
    struct accounting accounting;
    struct rings rings;
    struct merge merge;
    struct polling polling;
    struct cpu_counts *cpu_counts; /* by CPU */
    struct thread_counts thread_counts;
    uint64_t swept_ns;
};

/* Nothing is opened but the descriptor that wakes the tracker. Returns false if that fails. */
bool consumer_init(struct consumer *consumer, const struct target *target, uint32_t cpu_count,
                   size_t ring_bytes);
void consumer_free(struct consumer *consumer);

/* Follows the records up to a time that has passed. */
void consumer_read(struct consumer *consumer, uint64_t until_ns);

/* Also charges each CPU's time until then. The events of the `stopped` CPUs have ended. */
void consumer_advance(struct consumer *consumer, uint64_t until_ns, const struct cpuset *stopped);

/* Adds what has been charged so far to the sum. */
void consumer_flush(struct consumer *consumer, struct breakdown_sum *sum);

/* Whether so much has been charged that it must be flushed, to keep memory bounded. */
bool consumer_is_full(const struct consumer *consumer);

void consumer_end_interval(struct consumer *consumer, const struct interval_end *end,
                           struct breakdown_sum *sum);
