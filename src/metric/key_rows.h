/* Computes the rows of a table by key from the tallies of its columns. */
#pragma once

#include "keys/cgroups.h"
#include "keys/tally.h"
#include "percore/bind/by_key.h"
#include "percore/metric/row.h"

struct key_column {
    struct folded_key key;
    struct tally *tallies;
    uint64_t elapsed_ns; /* of regions: its `time` */
};

/* All that the rows of a table by key are computed from. */
struct key_counts {
    const struct schema *schema;
    const struct key_group *group;
    struct tally_layout layout;
    bool is_timed;   /* The basis is CPU time. */
    bool is_sampled; /* The keys are functions. */
    bool is_of_regions;
    bool is_in_region; /* Only one region counts. */
    bool is_whole;     /* The keys are all that ran on the CPUs. */
    uint64_t watched_ns, length_ns;
    uint64_t length_of_cpus_ns; /* It differs if the history lacks a snapshot at either end. */
    size_t cpu_count;
    const struct row *rows_of_cpus[ROW_KIND_COUNT]; /* for their Totals; with the constants */
    struct cgroup_counts cgroups;
    const struct key_column *columns;
    size_t column_count;
    struct tally *all_keys; /* the sum of all columns but `idle`; by region, the whole command */
    uint64_t elapsed_ns;    /* of regions: the `time` of the Total */
    bool lacks_total;       /* By region, the breakdown may not have the whole command. */
    const double *factors;  /* from key_rows_calibrate; or NULL */
};

/*
 * Under multiplexing, the CPUs have counted for much longer than is known of single keys. This
 * returns, by event, the factor that brings the keys' estimates to the Total of the CPUs; or 0.
 */
const double *key_rows_calibrate(struct arena *arena, const struct key_counts *counts);

/* Leaves Min, Max and Avg to the caller. */
struct row key_row_evaluate(struct arena *arena, const struct key_counts *counts,
                            enum row_kind kind, size_t index);

/* Works like table_inputs. The column after the last is the Total. */
const double *key_row_inputs(struct arena *arena, const struct key_counts *counts, size_t metric,
                             size_t column);
