/* A grid is text in rows and columns. It is drawn as LIKWID's boxes, in Markdown or compactly. */
#pragma once

#include <stdio.h>

#include "percore/metric/row.h"

/* What a colour says, where a format has colours. */
enum tone {
    TONE_PLAIN,
    TONE_TITLE,
    TONE_MILD,
    TONE_WARM,
    TONE_HOT,
    TONE_HIGHER,
    TONE_LOWER,
    TONE_FINDING,
    TONE_COUNT,
};

struct grid_cell {
    const char *text; /* It is printable. */
    bool is_number;   /* Numbers are aligned right, and all else is centred. */

    /* The rest serves the compact format, which writes numbers its own way. */
    enum tone tone;
    double value;     /* NaN if there is only the text */
    bool is_measured; /* It comes from a table's cell, and shares a scale with its column. */
    bool is_estimate;
    bool is_bounded; /* Its unit has a natural scale of 0 to 100. */
    enum absence absence;
};

struct grid_row {
    struct grid_cell *cells;
    size_t filled;
    const char *mark; /* A footnote's mark, or "". Boxes show it in the margin, not in a cell. */
    bool starts_part; /* Boxes draw a rule above it. */
    bool is_aside;    /* Like Total or `idle`, it is not compared with the other rows. */
};

/* Set the first three fields, and perhaps the last. The first row is the header. */
struct grid {
    struct arena *arena;
    size_t column_count;
    size_t label_count; /* So many leading columns are repeated in each block of a wrapped grid. */
    struct grid_row *rows;
    size_t row_count;
    /* Labels are aligned left. To fit a width, they may be cut and titles take several lines. */
    bool is_list;
    bool has_task_names; /* They are short or end in an id, so they may be cut further. */
};

/* Starts a row, which the next four functions must fill from the left. */
void grid_add_row(struct grid *grid, const char *mark);
void grid_add_text(struct grid *grid, const char *text);        /* It may hold any bytes. */
void grid_add_number(struct grid *grid, double value);          /* NaN gives "-". */
void grid_add_number_text(struct grid *grid, const char *text); /* NULL gives "-". */
void grid_add_measured(struct grid *grid, const struct cell *cell, const char *unit);

/* Returns the cell that was added last. */
struct grid_cell *grid_last_cell(const struct grid *grid);

/* Formats a number as LIKWID does: 3066241, 831.8750, 4.000000e-05, 9.256702e+06. */
const char *grid_format_number(struct arena *arena, double value);

/* Wraps the grid into blocks of at most `width` characters, or not at all with 0. */
void grid_write_boxes(const struct grid *grid, size_t width, FILE *stream);
void grid_write_markdown(const struct grid *grid, FILE *stream);

/* Escapes printable text, so that it is no markup in a cell or after the start of a line. */
void markdown_write_text(const char *text, FILE *stream);
