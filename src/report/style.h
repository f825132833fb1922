/* A style is the markup of a format for people: LIKWID's boxes, Markdown or the compact one. */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/report/grid.h"
#include "percore/report/page.h"

struct text_style {
    const char *banner_start, *banner_end;
    const char *heading_start, *heading_end;
    const char *item_start; /* It starts a line of the banner, or a footnote. */
    const char *footnotes_start;
    void (*write_text)(const char *printable, FILE *stream);
    void (*write_grid)(const struct grid *grid, FILE *stream);
    const char *(*format_number)(struct arena *arena, double value);
    bool marks_cells; /* A cell itself shows that it is an estimate, or why it is absent. */
};

extern const struct text_style box_style, markdown_style;

/* These take any bytes, and make them printable. */
void style_write_heading(const struct page *page, const char *text);
void style_write_item(const struct page *page, const char *prefix, const char *text);

/* Writes a grid, unless it is NULL, then its footnotes, and then a blank line. */
void style_write_grid(const struct page *page, const struct grid *grid, struct name_list footnotes);
