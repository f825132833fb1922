/*
 * Says how a row's Total follows from counts, so that tables can be pooled without their history.
 * JSON stores this, and merging several files needs it.
 */
#pragma once

#include "percore/metric/table.h"

struct named_input {
    const char *name;
    double value;
};

struct row_pooling {
    enum aggregation aggregation; /* A metric has AGGREGATE_SUM if it is a count, else NONE. */
    bool is_level;
    /* Its names are `time`, `cpus`, constants and events as table_event_names gives them; or NULL.
     */
    const char *formula;
    /* What the formula's names were for the Total, unless that is an event's own Total. */
    const struct named_input *inputs;
    size_t input_count;
};

/* The names in JSON. */
extern const char *const aggregation_names[AGGREGATE_NONE + 1];

/* Returns the names of the events. One that is repeated gets "#2" and so on. */
const char *const *table_event_names(struct arena *arena, const struct table *table);

/* Returns an item for each row of a kind. */
const struct row_pooling *table_pooling(struct arena *arena, const struct table *table,
                                        enum row_kind kind);

/* Returns NULL if the pooling does not list the input. */
const struct named_input *pooling_find_input(const struct row_pooling *pooling, const char *name);

/*
 * Makes a table of one column of a table by region, whose Totals are then that region's. With
 * `column` at the column count, the region has no values.
 */
struct table *table_of_one_region(struct arena *arena, const struct table *table, size_t column,
                                  const char *region);

/*
 * Gives a table that has only rows and their pooling a group and a schema, as the formats expect.
 * `nodes` is by metric. The group is the last of `group_number`; the others have no rows.
 */
void table_add_group(struct arena *arena, struct table *table, const struct schema *given,
                     const char *name, size_t group_number, const struct tree_node *const *nodes);
