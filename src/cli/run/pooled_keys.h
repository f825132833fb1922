/*
 * Serves the means of keys over several runs. A summary counts a key as 0 in a run that lacks it,
 * so no run may hide one of its keys under `other`.
 */
#pragma once

#include "percore/metric/summary.h"
#include "table_list.h"

/* The places that keys have, by name. The first keys to come take them. Set `arena`; zero the rest.
 */
struct pooled_keys {
    struct arena *arena;
    struct name_index place_counts;
    size_t count;
};

/* Builds a run's tables with the keys that have one of `request->top` places, or get one now. */
struct table_list pooled_keys_tables(struct pooled_keys *pool, struct arena *arena,
                                     const struct history *history,
                                     const struct key_table_request *request);

/*
 * Gives summaries of all keys a row such as "cc1: CPU time [s]" for each of the `request->top` keys
 * that are largest in any of them.
 */
void pooled_keys_add_rows(struct summary *const *summaries, size_t summary_count,
                          const struct key_table_request *request);
