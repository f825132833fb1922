/*
 * Matches the keys of several runs. Tasks have new ids in each run, so keys are matched by their
 * names without ids. The tasks of one name are "NAME", "NAME#2" and so on, as they started.
 */
#pragma once

#include "percore/base/index.h"
#include "percore/metric/table.h"

/* A zeroed list is empty. */
struct summary_keys {
    struct summary_key **keys;
    size_t count;
    struct name_index index;
    struct key_facts facts; /* the sums over the runs */
    size_t run_count;
};

/* Adds a table's keys. Returns each known key's column in it, counted from 1, or else 0. */
const size_t *summary_keys_add(struct arena *arena, struct arena *scratch,
                               struct summary_keys *keys, const struct table *table,
                               bool starts_run);

/*
 * Gives a table a column for each key, sorted by `means`, and returns the key of each column. A key
 * has the ids that it had last.
 */
const size_t *summary_keys_fill(struct arena *arena, const struct summary_keys *keys,
                                const struct cell *means, struct table *table);
