/*
 * A table holds the values of one group in a window, which is the time between two snapshots. The
 * screen and all output formats show tables; none of them reads a snapshot's numbers itself.
 *
 *                   CPU 0   CPU 1    Total, Min, Max, Avg
 *     instructions   cell    cell    cell ...                a row for each event
 *     IPC            cell    cell    cell ...                and for each metric
 *
 * A column (column.h) is a set of CPUs. Its events are first aggregated over those CPUs, and then
 * the formula is applied, so a socket's IPC is not a mean of ratios. A cell (row.h) holds a value,
 * or the reason why there is none. doc/tables.md has all the rules.
 */
#pragma once

#include "percore/metric/column.h"
#include "percore/metric/row.h"
#include "percore/snapshot/snapshot.h"

/* What a table stands for. JSON and CSV call this its "type". */
enum report_type {
    REPORT_SUMMARY,
    REPORT_INTERVAL,
    REPORT_RUN, /* One of several runs, which come before their summary. */
    REPORT_TYPE_COUNT,
};

extern const char *const report_type_names[REPORT_TYPE_COUNT];

/* When a finding held. An episode is a period in which it did so without a break. */
struct episodes {
    size_t count;
    uint64_t held_ns;
    struct period first, longest, last;
};

/* A sentence about something that is wrong, such as a throttled CPU. See findings/findings.h. */
struct finding {
    const char *kind;
    struct cpu_list cpus;
    const char *text;
    struct episodes episodes;
    const struct key *who; /* the culprits that the text names, the largest first */
    size_t who_count;
};

/* What a table by key does not attribute. Amounts are CPU time in ns, or numbers of interrupts. */
struct key_facts {
    size_t key_count;    /* all keys but `other` and `idle`, before any were folded */
    size_t folded_count; /* those that `top` has put into `other` */
    /* These amounts make up `other`. `too_coarse` is known only by a wider key, or has no cgroup.
     */
    uint64_t folded, too_coarse, unattributed[OTHER_CAUSE_COUNT];
    uint64_t unassigned;   /* of functions in no known task, if the table has only some tasks */
    uint32_t estimates;    /* the ESTIMATE bits of breakdown.h that occur */
    uint64_t uncovered_ns; /* the part of the window for which there is no breakdown */
    const char *left_open, *never_begun; /* lists of regions whose markers were misused; or NULL */
    struct name_list notes;  /* A table that was read or merged has its notes as sentences. */
    enum row_kind sort_kind; /* With `sort_row`, the row by which the keys are sorted. */
    size_t sort_row;
    bool ascending;
};

struct table {
    const struct schema *schema;
    const struct bound_group *group;
    enum by by;
    const char *region; /* Only what was counted in this region is shown; or NULL. */
    uint64_t from_ns, to_ns;
    uint32_t run_count;   /* Above 1, which includes RUN_COUNT_UNKNOWN, the values are means. */
    double time_spread;   /* Then this is the spread of the elapsed time, as in struct cell. */
    struct cpu_list cpus; /* The CPUs of all columns. */
    struct column *columns;
    size_t column_count;
    struct row *rows[ROW_KIND_COUNT]; /* In the order of the group's events and metrics. */
    size_t row_count[ROW_KIND_COUNT];
    const struct finding *findings; /* Empty until findings_add is called. */
    size_t finding_count;
    const struct measurements *measurements; /* What the rows were computed from. */
    const struct key_counts *key_counts;     /* The same in a table by key. */
    const struct key_facts *keys; /* NULL unless it is made of a breakdown; see table_keys.h. */
    const struct table
        *measured; /* If the cells hold changes from a baseline, this has the values. */
    /* Only a table that was read or merged has these; see pooling/pooling.h. */
    const struct row_pooling *pooling[ROW_KIND_COUNT];
    const struct table *of_cpus; /* By task: the same window, with all CPUs in one column. */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is the name that it declares. */
#define TABLE_EACH_ROW(row, table)                                                \
    for (enum row_kind row##_kind = 0; row##_kind < ROW_KIND_COUNT; row##_kind++) \
        for (struct row *row = (table)->rows[row##_kind];                         \
             (row) < (table)->rows[row##_kind] + (table)->row_count[row##_kind]; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `group` must be one of to->schema's, and `from` no older than its since_ns. */
struct table *table_build(struct arena *arena, const struct snapshot *from,
                          const struct snapshot *to, const struct bound_group *group, enum by by);

/* Builds a table whose one column has some of the CPUs. */
struct table *table_build_total(struct arena *arena, const struct snapshot *from,
                                const struct snapshot *to, const struct bound_group *group,
                                struct cpu_list cpus);

/* Whether the counts are those of marked regions, by whatever the columns are. */
bool table_is_of_regions(const struct table *table);

/* Returns how many metrics, such as a key's CPU time, come before those of the group. */
size_t table_leading_metrics(const struct table *table);

/* Returns how many of the first columns Min, Max and Avg compare: all but `other` and `idle`. */
size_t table_compared_columns(const struct table *table);

/* Lists the CPUs of snapshot_cpus_between. */
struct cpu_list table_cpus_of_window(struct arena *arena, const struct snapshot *from,
                                     const struct snapshot *to);

/* Returns the metric, or that variant of it whose events a column's first CPU has. */
size_t table_variant_at(const struct table *table, size_t metric, size_t column);

/* Returns the inputs that a metric's formula had in a column, or NULL if it was not evaluated. */
const double *table_inputs(struct arena *arena, const struct table *table, size_t metric,
                           size_t column);

/* Whether one of a row's events comes from the source of this name. */
bool table_row_has_source(const struct table *table, enum row_kind kind, size_t row,
                          const char *source);

/* Whether each column is one of Linux's CPUs, named by its number. */
bool table_is_by_cpu(const struct table *table);

/* Whether some instance of a domain has both measured CPUs and other online CPUs. */
bool table_splits_domain(const struct table *table, enum domain domain);
