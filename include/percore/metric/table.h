/* A group evaluated between two snapshots. doc/tables.md gives the rules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/arena.h"
#include "percore/snapshot/snapshot.h"

enum stat_kind {
    STAT_TOTAL,
    STAT_MIN,
    STAT_MAX,
    STAT_AVG,
    STAT_COUNT,
};

enum row_kind {
    ROW_EVENT,
    ROW_METRIC,
    ROW_KIND_COUNT,
};

extern const char *const by_names[BY_COUNT];
extern const char *const stat_titles[STAT_COUNT]; /* "Total", "Min", "Max", "Avg" */

struct cell {
    enum absence absence;
    double value;    /* finite, if present */
    double coverage; /* if present: the share of the time that was counted; below 1, an estimate */
    double spread;   /* of several runs: the standard error, as a fraction of the value; or NaN */
};

struct column {
    const char *name;      /* "5", "socket0-core2", "cache0", "node0", "socket0", "P", "all" */
    const char *core_type; /* on a hybrid, "P" or "E" if its CPUs are all of one type; else "" */
    struct cpu_list cpus;
};

struct row {
    const char *name;
    const char *counter; /* "" for a metric */
    enum domain domain;
    enum scope scope;   /* SCOPE_SYSTEM in a table of another scope: it is the whole machine's */
    struct cell *cells; /* by column */
    struct cell stats[STAT_COUNT]; /* Total is absent only if every cell is; it says why */
    struct metric_label label;
};

/* In ns from the start of the run. */
struct period {
    uint64_t from_ns, to_ns;
};

/* When a finding held. An episode is a period in which it did so without a break. */
struct episodes {
    size_t count;
    uint64_t held_ns;
    struct period first, longest, last;
};

struct finding {
    const char *kind;
    struct cpu_list cpus;
    const char *text;
    struct episodes episodes;
};

struct table {
    const struct schema *schema;
    const struct bound_group *group;
    enum by by;
    uint64_t from_ns, to_ns;
    uint32_t run_count;   /* above 1, which RUN_COUNT_UNKNOWN is too, the values are means */
    double time_spread;   /* then, as a cell's spread */
    struct cpu_list cpus; /* those of the window, less any whose column cannot be known yet */
    struct column *columns;
    size_t column_count;
    struct row *rows[ROW_KIND_COUNT]; /* in the order of the group's events and metrics */
    size_t row_count[ROW_KIND_COUNT];
    const struct finding *findings;
    size_t finding_count;
    struct measurement **measurements; /* of each event on each CPU, for table_inputs */
};

/* `group` is one of to->schema's, and `from` is no older than its since_ns. */
struct table *table_build(struct arena *arena, const struct snapshot *from,
                          const struct snapshot *to, const struct bound_group *group, enum by by);

/* The measured CPUs, those that were measured earlier in the window, and those to which a pinned
   task has moved. */
struct cpu_list table_cpus_of_window(struct arena *arena, const struct snapshot *from,
                                     const struct snapshot *to);

/* What a metric's formula was given for one column, by bound input; NULL if it was not applied. */
const double *table_inputs(struct arena *arena, const struct table *table, size_t metric,
                           size_t column);

/* The CPU that stands for a column where one is needed: for its place in the topology, its core
   type, or the cause of an absent value. */
uint32_t column_first_cpu(const struct column *column);

/* Sets Min, Max and Avg from the columns. */
void row_summarise_columns(struct row *row, size_t column_count);

/* Whether a column is one of Linux's CPUs, named by its number. */
bool table_is_by_cpu(const struct table *table);

/* Whether some core, cache, package or the machine has both measured CPUs and other online ones. */
bool table_splits_domain(const struct table *table, enum domain domain);

/* Whether some column, or the Total, has a value. Tables and the screen leave out other rows. */
bool row_has_value(const struct row *row);

/* "IPC, LLC MPKI (unsupported); Power [W] (denied)" for the rows without a value; else NULL. */
const char *table_absent_rows(struct arena *arena, const struct table *table, enum row_kind kind);
