/* Writes the lines of the compact format, with colours if they go to a terminal. */
#pragma once

#include "layout.h"
#include "report/style.h"

extern const struct text_style compact_style;

struct line_writer {
    FILE *stream;
    bool has_colours;
    const struct grid *grid;
    const struct layout *layout;
    const char *continuation; /* If it is not NULL, it replaces the first column and its title. */
};

/* These write a part of the block that starts with the column `first`, and return its end. */
size_t lines_write_titles(const struct line_writer *writer, size_t first);
size_t lines_write_rows(const struct line_writer *writer, size_t first);

/* Writes a grid with its own scales and layout. */
void lines_write_grid(const struct grid *grid, FILE *stream);

/* Writes any bytes as text, wrapped between words. */
void lines_write_paragraph(const char *text, enum tone tone, FILE *stream);
