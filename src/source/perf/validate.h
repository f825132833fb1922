/*
 * Tests whether a group fits on the counters. A group that opens may never run, because the kernel
 * validates it against an empty PMU, while the NMI watchdog or a hypervisor may hold counters. So
 * each candidate is opened as a pinned group, which runs at once or not at all.
 */
#pragma once

#include "group.h"

struct perf_validator;

typedef bool perf_group_test(const struct perf_validator *validator,
                             const struct perf_group *group);

struct perf_validator {
    struct arena *arena;
    const struct source_context *context;
    perf_group_test *runs; /* perf_group_runs, except in tests */
    struct perf_location location;
    bool halved;            /* perf_halves_counters is true for an event of the run. */
    struct cpuset affinity; /* our own, to be restored */
};

/* In the task scope we may lack the right to count a CPU, so our thread moves there meanwhile. */
void perf_validator_begin(struct perf_validator *validator, uint32_t cpu);
void perf_validator_end(const struct perf_validator *validator);

/* Returns whether the kernel runs the group now. */
bool perf_group_runs(const struct perf_validator *validator, const struct perf_group *group);

/* Returns whether the group counts correctly, also while the core's other thread is counting. */
bool perf_group_fits(const struct perf_validator *validator, const struct perf_group *group);

/* Changes a group so that it never runs beside another group that was changed in this way. */
void perf_group_make_exclusive(const struct perf_validator *validator, struct perf_group *group);

/* Returns whether counting the event leaves each thread of a core half of the general counters. */
bool perf_halves_counters(const struct machine *machine, const struct encoding *encoding);
