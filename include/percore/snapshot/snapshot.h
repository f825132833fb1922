/*
 * A snapshot holds the raw totals of every channel at one moment. Totals only grow (the times
 * modulo 2^64), so what happened in any window of time is the difference of two snapshots.
 */
#pragma once

#include "percore/snapshot/schema.h"

/* What only findings need is read in the first sample at or after each multiple of this. */
#define EVIDENCE_PERIOD_NS UINT64_C(1000000000)

/* Rounds a time down to a multiple of EVIDENCE_PERIOD_NS. */
uint64_t step_floor_ns(uint64_t time_ns);

/* Four months of a package's energy would fill 64 bits. */
typedef unsigned __int128 uint128;

/* The count of a level is its integral over microseconds, so that a window gives its mean. */
struct reading {
    uint128 count;       /* Each read is scaled for multiplexing before it is added. */
    uint64_t enabled_ns; /* As perf's time_enabled: how long it should have counted. */
    uint64_t running_ns; /* As perf's time_running: how long it did count. */
    uint64_t counted_ns; /* The part of enabled_ns that `count` covers: intervals that ran. */
    uint64_t watched_ns; /* The wall time for which it was measured, even if its task slept. */
};

/* A zeroed snapshot is empty and ready to be filled. */
struct snapshot {
    const struct schema *schema;
    uint64_t time_ns;         /* Since the start of the run. */
    struct reading *readings; /* There are schema->reading_count of them. */
    size_t capacity;
};

/* The times are counted from the start of the run. */
struct period {
    uint64_t from_ns, to_ns;
};

/* Gives the snapshot a schema. Readings that it had are kept, and new ones are zero. */
void snapshot_set_schema(struct snapshot *snapshot, const struct schema *schema);
void snapshot_copy(struct snapshot *copy, const struct snapshot *original);
void snapshot_swap(struct snapshot *a, struct snapshot *b);
void snapshot_free(struct snapshot *snapshot);

/* Returns what a reading gained. A reading that `from` does not have yet started at zero. */
struct reading snapshot_difference(const struct snapshot *from, const struct snapshot *to,
                                   uint32_t reading);

/* Adds what a counter gained since its last read, scaled up to the time that it was enabled. */
void reading_add(struct reading *total, uint64_t count, uint64_t enabled_ns, uint64_t running_ns);

/* Adds each field of `gain` as it is. */
void reading_accumulate(struct reading *total, const struct reading *gain);

/* Returns the CPUs that were measured at any time in a window, or that a pinned task moved to. */
struct cpuset snapshot_cpus_between(const struct snapshot *from, const struct snapshot *to);
