/* How the formats for people write each part of a page. */
#pragma once

#include "percore/report/grid.h"

struct style {
    const char *banner_start, *banner_end;
    const char *heading_start, *heading_end;
    const char *item_start; /* of a line of the banner, or a footnote */
    const char *footnotes_start;
    void (*write_text)(const char *printable, FILE *stream);
    void (*write_grid)(const struct grid *grid, FILE *stream);
};

extern const struct style box_style, markdown_style;
