/* Takes from a history all that tables by key need of one window. */
#pragma once

#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/history.h"

/* A zeroed window is empty. */
struct key_window {
    const struct breakdown *breakdown; /* of tasks or interrupts */
    const struct breakdown *cgroups;   /* or NULL */
    struct snapshot from, to;          /* at the ends of the breakdown */
    bool has_all_counters;             /* It is made up, for a dry run. */
    uint64_t missed_ns;                /* how much of the time that was asked for lies outside it */
};

/* Returns the kind of breakdown from which a table is made. */
enum breakdown_kind key_breakdown_kind(enum by by);

/* Whether a history has, or may yet get, the breakdowns for tables of this kind. */
bool table_keys_available(const struct history *history, enum by by);

/* Returns false if there is no breakdown. They go into the arena. By irq, `group` may be NULL. */
bool key_window_take(struct arena *arena, const struct history *history, struct period period,
                     const struct bound_group *group, enum by by, struct key_window *window);
void key_window_free(struct key_window *window);

/* Returns which counters the breakdowns have, as by_key.h wants it. */
const bool *key_window_counters(struct arena *arena, const struct key_window *window);
