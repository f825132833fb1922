/* Cells of text in rows and columns, drawn as LIKWID's boxes or as a Markdown table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "percore/base/arena.h"

struct grid_cell {
    const char *text; /* printable */
    bool is_number;   /* right-aligned; all else is centred */
};

struct grid_row {
    struct grid_cell *cells;
    size_t filled;
    const char *mark; /* a box shows it in the margin, so that cells stay plain; or "" */
};

/* Set the first three fields and zero the rest. The first row is the header. */
struct grid {
    struct arena *arena;
    size_t column_count;
    size_t label_count; /* the leading columns, which each block of a wrapped grid repeats */
    struct grid_row *rows;
    size_t row_count;
};

/* The functions that follow fill the new row from the left. Each row must be filled. */
void grid_add_row(struct grid *grid, const char *mark);
void grid_add_text(struct grid *grid, const char *text); /* of any bytes */
void grid_add_number(struct grid *grid, double value);
void grid_add_number_text(struct grid *grid,
                          const char *text); /* a number that is already written */

/* LIKWID's rule: 3066241, 831.8750, 4.000000e-05, 9.256702e+06. */
const char *grid_format_number(struct arena *arena, double value);

/* Wraps into blocks of at most `width` cells, or never with 0. A blank line parts the blocks. */
void grid_write_boxes(const struct grid *grid, size_t width, FILE *stream);
void grid_write_markdown(const struct grid *grid, FILE *stream);

/* Printable text, escaped to stay text in a Markdown cell or after the start of a line. */
void markdown_write_text(const char *text, FILE *stream);
