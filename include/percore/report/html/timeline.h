/*
 * A timeline holds the values of one group over time, for a heat map. Its size is bounded, so the
 * intervals of a long run are joined into buckets.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/report/html/bucket.h"

/* What a timeline has when it has ended. */
struct timeline_content {
    const char *group;
    enum by by;
    struct name_list rows;    /* the metrics and, for another tool's output, the events */
    struct name_list columns; /* in the order in which they appeared, without the Total */
    const struct bucket *buckets;
    size_t bucket_count;
    bool lacks_counts;  /* So buckets of several intervals have only their extremes. */
    bool lacks_columns; /* More keys appeared than it has room for. */
};

/* Buckets start at `width_ns`, which doubles whenever they get more than `bucket_limit`. */
struct timeline *timeline_new(uint64_t width_ns, size_t bucket_limit);
void timeline_free(struct timeline *timeline);

/* Adds the next interval of a history. The group is one of to->schema's. */
void timeline_add_interval(struct timeline *timeline, const struct snapshot *from,
                           const struct snapshot *to, const struct bound_group *group, enum by by);

/* Adds the next interval where there are no snapshots, as of stored tables. */
void timeline_add_table(struct timeline *timeline, const struct table *table);

/* Adds a table as a bucket of its own, whatever the limit. A timeline takes only one of these
 * three. */
void timeline_add_bucket(struct timeline *timeline, const struct table *table);

/* Ends with at most so many buckets. `last` ends the last interval, or is NULL without snapshots.
 */
const struct timeline_content *timeline_end(struct timeline *timeline, const struct snapshot *last,
                                            size_t bucket_limit);

/* Returns how many of a table's cells can have values in a timeline, including the Totals. */
size_t timeline_count_cells(const struct table *table);
