/* A table that others are shown as changes from. */
#pragma once

#include "percore/metric/table.h"

/* Zeroed is none. */
struct baseline {
    struct snapshot from, to;
    struct arena arena;
    const struct table *table; /* for the last fold that was asked for */
    const struct table *doubled;
};

void baseline_set(struct baseline *baseline, const struct snapshot *from,
                  const struct snapshot *to);
void baseline_clear(struct baseline *baseline);
bool baseline_is_set(const struct baseline *baseline);

/*
 * Each cell less its baseline, or that as a percentage of the baseline; the rows' names say which.
 * A quantity that grows with time is compared for an equal time. `table` is of the same group.
 */
const struct table *baseline_changes(struct baseline *baseline, struct arena *arena,
                                     const struct table *table, bool percent);
