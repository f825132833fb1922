/* The sampler thread reads a plan at absolute deadlines, and writes snapshots to a ring. */
#pragma once

#include "percore/collector/tracking.h"
#include "percore/snapshot/ring.h"

struct sampler_timing {
    uint64_t interval_ns;
    uint64_t duration_ns;        /* 0 for no end */
    uint64_t wake_period_ns;     /* SAMPLER_SAMPLED is reported no more often. */
    uint64_t evidence_period_ns; /* How often the events that only findings need are read. */
};

enum sampler_flag {
    SAMPLER_SAMPLED = 1 << 0,
    SAMPLER_CPUS_CHANGED = 1 << 1, /* A CPU came or went, or a source must be reopened. */
    SAMPLER_STARVED = 1 << 2,      /* A group of events no longer fits on the counters. */
    SAMPLER_FINISHED = 1 << 3,
};

/* Counts the samples that were due. */
struct sampler_counts {
    uint64_t taken, missed;
};

struct sampler;

/* Takes the first snapshot and starts the thread, which inherits our affinity. It owns `tracking`.
 */
struct sampler *sampler_start(struct plan *plan, struct ring *ring, struct tracking *tracking,
                              const struct sampler_timing *timing, struct error *error);

/* Returns a descriptor that is readable while there are flags to take. */
int sampler_fd(const struct sampler *sampler);
uint32_t sampler_take_flags(struct sampler *sampler);

enum switch_snapshot {
    SNAPSHOT_NONE,
    SNAPSHOT_BEFORE, /* The old schema gets a last snapshot. */
    SNAPSHOT_AFTER,  /* The new schema gets a snapshot at once, at which its new groups start. */
};

/* Switches to another plan without losing a count. The old plan may then be closed. */
void sampler_switch(struct sampler *sampler, struct plan *plan, enum switch_snapshot snapshot);

/* The next sample comes one new interval after the last. */
void sampler_set_interval(struct sampler *sampler, uint64_t interval_ns);
void sampler_set_affinity(struct sampler *sampler, const struct cpuset *cpus);

/* Takes the last snapshot, unless the duration has run out, and frees the sampler. */
struct sampler_counts sampler_stop(struct sampler *sampler);
