/* A summary holds each cell's mean and variance over several runs. It outlives their tables. */
#pragma once

#include "percore/base/index.h"
#include "percore/metric/statistics.h"
#include "percore/metric/summary_keys.h"

/* One cell, over the runs in which it had a value. */
struct summary_cell {
    const char *column;
    struct moments moments;
    double coverage_sum;
    uint64_t samples;
    enum absence absence; /* The reason, if no run had a value. */
};

struct summary_row {
    enum row_kind kind;
    uint32_t cell_count;
    const char *name;   /* "NAME#2" if its table repeats it; "NAME#GROUP" if another group does. */
    size_t title_bytes; /* The length of the name without its unit and suffix. */
    const char *unit;   /* An event's unit; or "". */
    struct summary_cell total;
    struct summary_cell *cells;    /* For keys, in the order of summary.keys. */
    struct summary_cell unseen;    /* That of a key that was in no run so far. */
    uint32_t last_run, last_table; /* The numbers of the last run and table that had the row. */
};

/* The first finding of a kind, and how many runs had one. A kind may be here more than once. */
struct summary_finding {
    struct finding first;
    size_t run_count, last_run;
};

struct summary {
    struct arena *arena;
    const char *label;
    enum scope scope;
    enum mode mode;
    double start_unix_s; /* That of the first run. */
    uint32_t run_count;  /* It includes the runs behind imported means, or is RUN_COUNT_UNKNOWN. */
    struct summary_cell elapsed; /* the length of the runs */
    struct summary_row **rows;
    size_t row_count;
    struct summary_finding *findings; /* From each run's first table. */
    size_t finding_count;
    struct summary_keys keys;

    struct name_index indexes[ROW_KIND_COUNT]; /* The rows by name. */
    uint32_t run_number, table_number;         /* The run and table being added, from 1. */
};

struct summary *summary_new(struct arena *arena, const char *label);

/* Fails if the scopes, or the modes, are both known and differ. */
bool summary_check_alike(const struct summary *summary, enum scope scope, enum mode mode,
                         struct error *error);

/*
 * Adds a run, given as the table of each of its groups. Rows are matched by name, and the first
 * group that has a value gives it. Tables that hold means count as that many runs.
 */
void summary_add(struct summary *summary, struct table *const *tables, size_t table_count);

/*
 * Replaces the values of a table, like those that were added, with their means and spreads. A table
 * by key gets the keys of all runs, sorted anew. A key counted 0 in a run that lacks it.
 */
void summary_fill(struct summary *summary, struct table *table);

const struct summary_row *summary_find(const struct summary *summary, enum row_kind kind,
                                       const char *name);

/* Converts a row's Total to a unit; "" matches any. It has no runs if that fails or row is NULL. */
struct moments summary_total_in(const struct summary_row *row, const char *unit);
