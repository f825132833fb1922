/*
 * Binds a group a second time, for a table by key. Its binding for CPUs is often useless there: a
 * CPU's busy time comes from /proc/stat, but a thread's from the breakdown.
 */
#pragma once

#include "percore/bind/attribution.h"
#include "percore/snapshot/breakdown.h"

#define CPU_TIME_NAME "CPU time [s]"
#define CALLS_NAME "Calls"
#define ELAPSED_TITLE "Elapsed"
#define ELAPSED_NAME ELAPSED_TITLE " [s]"

/* The first metrics of a table of regions. */
enum {
    REGION_CPU_TIME,
    REGION_CALLS,
    REGION_ELAPSED,
    REGION_METRIC_COUNT,
};

struct key_group {
    struct bound_group bound; /* It describes the rows of the table. */
    const struct key_event *events;
    const struct key_row *metrics;
};

/*
 * `has_counter` tells which counters the breakdowns have, up to KEY_FIRST_CHANNEL plus the number
 * of channels. With NULL they have all. The first metric is CPU_TIME_NAME. Interrupts have a group
 * of their own instead, which is called IRQ, so `group` may then be NULL.
 */
const struct key_group *bind_by_key(struct arena *arena, const struct schema *schema,
                                    const struct bound_group *group, enum breakdown_kind kind,
                                    const bool *has_counter);
