/* Compares tables with a baseline, which is an earlier window of the same group. */
#pragma once

#include "percore/metric/table_keys.h"

/* A zeroed baseline is not set. */
struct baseline {
    struct snapshot from, to;
    struct arena arena;
    const struct table *table;   /* built for the last `by` that was asked for */
    const struct table *doubled; /* the same window, as if it had run twice */
    struct arena key_arena;
    struct key_window key_windows[BREAKDOWN_KIND_COUNT][2]; /* once and twice; taken at first use */
};

void baseline_set(struct baseline *baseline, const struct snapshot *from,
                  const struct snapshot *to);
void baseline_clear(struct baseline *baseline);
bool baseline_is_set(const struct baseline *baseline);

/* Returns a table with each cell's difference from the baseline, or with that difference in percent
 * of the baseline. Amounts that grow with time are compared for an equal length of time. */
const struct table *baseline_changes(struct baseline *baseline, struct arena *arena,
                                     const struct table *table, bool percent);

/*
 * Does the same for a table by key, which was built with `request`. Each key is compared with
 * itself, and `other` with all the rest. The first call keeps the breakdowns of the baseline.
 */
const struct table *baseline_key_changes(struct baseline *baseline, struct arena *arena,
                                         const struct history *history, const struct table *table,
                                         const struct key_table_request *request, bool percent);
