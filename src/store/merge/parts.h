/* What a merge keeps of its files. A part is one file's Totals: of all of it, or of one region. */
#pragma once

#include "percore/base/index.h"
#include "percore/metric/pooling/pooling.h"

struct merge_file {
    const char *name, *host, *target;
    const struct mpi_rank *rank;
    struct cpu_list cpus;
    double start_unix_s, seconds;
};

/* What a name in a formula stands for. Any value from 0 on is the index of an event's row. */
enum {
    LEAF_TIME = -1,
    LEAF_CPUS = -2,
    LEAF_CONSTANT = -3,
};

struct formula_leaf {
    const char *name;
    ptrdiff_t source;
};

struct merged_row {
    enum row_kind kind;
    struct row row; /* without cells */
    struct row_pooling pooling;
    const struct formula *formula; /* Its inputs are the leaves. It is NULL without a formula. */
    struct formula_leaf *leaves;
    size_t leaf_count;
    const struct tree_node *node;
    bool is_described; /* A file in which it has a value has told its domain and unit. */
};

/* The cores, packages or the like that one column of a file covers. */
struct instance_list {
    uint32_t *ids;
    size_t count;
};

/* One row's Total in one part. */
struct part_value {
    struct cell cell;
    const double *inputs; /* by leaf of the row's formula; NULL if it cannot be pooled by that */
    /* If other files may have seen the same counts: the row's values by column, NaN for none. */
    const double *column_values;
    const struct instance_list *column_instances;
    size_t column_count;
    /* What of it no other file stands for: a share of the value, and a number of instances. */
    double share, weight;
    double later_share; /* A further share, which was seen by others only at other times. */
};

struct merge_part {
    const struct merge_file *file;
    const char *region;        /* NULL for the file's own Totals */
    struct part_value *values; /* by row; rows that later files brought are missing */
    size_t value_count;
    bool is_empty; /* The region that the tables are narrowed to had no call. */
};

struct merged_group {
    const char *name;
    const char **metric_names; /* as the first file has them */
    size_t metric_count;
    struct merged_row *rows;
    size_t row_count;
    struct name_index indexes[ROW_KIND_COUNT]; /* each row's index, by its name in formulas */
    struct merge_part *parts;                  /* on the heap */
    size_t part_count;
};

struct file_merge {
    struct arena arena;
    bool by_region;
    struct schema schema; /* what the files have in common */
    const char *region, *cpu_name;
    const struct merge_file **files; /* on the heap */
    size_t file_count;
    struct merged_group *groups;
    size_t group_count;
    struct name_index core_ids; /* a number for each socket and core */
    uint32_t core_count;
};

/* Returns NULL if the part lacks the row. */
static inline struct part_value *part_value_of(const struct merge_part *part, size_t row)
{
    return row < part->value_count ? &part->values[row] : NULL;
}
