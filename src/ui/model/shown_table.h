/* The table as the views show it: the rows that have values, their scales, the order of the columns
 * and the place of the cursor. A slot numbers the cells of a row: first the columns, then Total,
 * Min, Max and Avg. */
#pragma once

#include "scale.h"
#include "selection.h"

#define NO_COLUMN SIZE_MAX

/* What is remembered about a row for as long as its group is shown. */
struct row_state {
    bool seen;    /* a row that has had a value stays, so that the layout does not jump */
    bool hidden;  /* the row is not among the shown rows */
    bool graphed; /* the graph view keeps the row in sight */
};

struct shown_row {
    const struct shown_table *of;
    size_t index;               /* among the table's rows */
    const struct row *measured; /* the values themselves */
    const struct row *values;   /* what the cells show: the values, or their changes */
    const char *title, *unit;
    const char *shown_unit;   /* "%" for changes in percent, else the unit */
    bool whole_machine;       /* the row describes the whole machine, but the table does not */
    struct scale scale;       /* for the measured values */
    struct scale heat_scale;  /* for colours; wider if all CPUs are alike, so that none is hot */
    struct scale shown_scale; /* for what the cells show; bars and plots use this */
};

struct shown_table {
    struct row_state *states; /* by row of the table */
    struct arena arena;       /* holds everything below until the next ui_rebuild */
    const struct table *measured;
    const struct table *table; /* the measured table, or its changes from the baseline */
    struct shown_row *rows;
    size_t row_count;
    size_t *order;                    /* the indexes of the columns, in sorted order */
    size_t *column_of;                /* by CPU: its column, or NO_COLUMN; NULL in a table by key */
    size_t cursor_row, cursor_column; /* indexes into `rows` and into the table's columns */
};

/* Returns the row under the cursor, or NULL if no row has a value. */
const struct shown_row *shown_cursor_row(const struct shown_table *shown);

/* Returns the place of the cursor's column in the sorted order. */
int shown_cursor_rank(const struct shown_table *shown);

const struct cell *shown_cell(const struct shown_table *shown, const struct shown_row *row,
                              size_t slot);

/* Returns for each column the column that holds its value of a row. The two differ where columns
 * share a value, as SMT siblings share the temperature of their core. */
const size_t *shown_owners(const struct shown_table *shown, struct arena *arena,
                           const struct shown_row *row);

/* Returns the scale for a row's changes from the baseline. The row's own scale must be set. */
struct scale shown_change_scale(const struct shown_row *row, bool percent);

/* Fills in the order of the columns as the selection asks. */
void shown_sort(struct shown_table *shown, const struct selection *selection);

/* Puts the cursor on a column, both in the shown table and in the selection. */
void shown_go_to_column(struct shown_table *shown, struct selection *selection, size_t column);

/* Puts the cursor on the column that holds a CPU. Returns false if there is none. */
bool shown_go_to_cpu(struct shown_table *shown, struct selection *selection, uint32_t cpu);
