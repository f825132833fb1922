/* The count, mean and variance of each cell over several runs. It outlives their schemas. */
#pragma once

#include "percore/base/index.h"
#include "percore/metric/statistics.h"
#include "percore/metric/table.h"

/* A metric that a summary adds for each run whose length is known. */
#define ELAPSED_TITLE "Elapsed"
#define ELAPSED_NAME ELAPSED_TITLE " [s]"

/* Of the runs in which it had a value. */
struct summary_cell {
    const char *column;
    struct moments moments;
    double coverage_sum;
    enum absence absence; /* why, if there was none */
};

struct summary_row {
    enum row_kind kind;
    uint32_t cell_count;
    const char *name;   /* "NAME#2" if its table repeats it; "NAME#GROUP" if another group does */
    size_t title_bytes; /* The length of the name without its unit and suffix. */
    const char *unit;   /* of an event; or "" */
    struct summary_cell total;
    struct summary_cell *cells;
    uint32_t last_run, last_table; /* in which it was met */
};

/* The first finding of its kind; a run that has several of a kind has one of these for each. */
struct summary_finding {
    struct finding first;
    size_t run_count;
    size_t last_run; /* in which it was met */
};

struct summary {
    struct arena *arena;
    const char *label;
    enum scope scope;
    enum mode mode;
    double start_unix_s; /* of the first run */
    uint32_t run_count;  /* may be RUN_COUNT_UNKNOWN */
    struct summary_row **rows;
    size_t row_count;
    struct summary_finding *findings; /* of each run's first table */
    size_t finding_count;

    struct name_index indexes[ROW_KIND_COUNT];
    uint32_t runs_met, tables_met;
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

/* Puts the means and their spreads in place of the values of a table like those that were added. */
void summary_fill(struct summary *summary, struct table *table);

const struct summary_row *summary_find(const struct summary *summary, enum row_kind kind,
                                       const char *name);

/* A row's Total in another unit; empty if the units do not convert. "" converts to any. */
struct moments summary_total_in(const struct summary_row *row, const char *unit);
