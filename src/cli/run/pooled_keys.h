/*
 * Chooses the keys for means over several runs. A summary counts a key as 0 in a run that lacks it,
 * so a key that has had a column keeps it in all later runs.
 */
#pragma once

#include "percore/metric/summary.h"
#include "table_list.h"

/* The keys that have a place, which is a column in each run. Set `arena`, and zero the rest. */
struct pooled_keys {
    struct arena *arena;
    struct name_index place_counts;
    size_t count;
    double least_size; /* the lowest value of the sorting row with which a key got a place */
};

/* Builds a run's tables. The first `request->top` keys get places, and later ones if large. */
struct table_list pooled_keys_tables(struct pooled_keys *pool, struct arena *arena,
                                     const struct history *history,
                                     const struct key_table_request *request);
