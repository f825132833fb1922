/* Serves an imported run as a history, by adding its samples up to the totals of a snapshot. */
#pragma once

#include "imported_run.h"

struct imported_history {
    struct history history; /* comes first, so that a pointer to it can be cast to the whole */
    struct arena *arena;
    const struct run_builder *run;
    struct schema *schema;
    bool has_time;                  /* Every interval ends after the previous one. */
    struct indexed_series *sources; /* by reading */
};

/* Starts with only reading 0, which counts the intervals and shows every CPU as present. */
struct imported_history *imported_history_new(struct arena *arena, const struct run_builder *run,
                                              struct schema *schema);

/* Adds a reading for each series of the event, and sets the channel's readings and scale. */
void imported_history_add(struct imported_history *history, const struct import_event *event,
                          struct channel *channel);
