/*
 * Fits the columns of a grid to a terminal. It squeezes titles, gaps and names step by step. If
 * that is not enough, the columns wrap into blocks that repeat the labels. A number is never cut.
 */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/report/grid.h"

/* What the cells of a column need. In a timeline it only grows, so that the lines stay aligned. */
struct column_need {
    size_t width;
    size_t
        likely_width; /* Later intervals may need this much, so it is kept free if there is room. */
    bool has_numbers;
};

struct laid_column {
    size_t width;
    struct name_list title_lines; /* without the unit */
    const char *unit;             /* It stands in a line of its own; or it is "". */
    bool is_right;
    bool starts_block;
};

struct layout {
    struct laid_column *columns;
    size_t line_width; /* 0 if there is no limit */
    size_t gap;
    size_t block_count;
    size_t overflow_count; /* the blocks whose only column is too wide */
};

/* Widens `need` to hold a column of a grid. */
void column_need_add(struct column_need *need, const struct grid *grid, size_t column);

/* `needs` has an item for each column. A `width` of 0 sets no limit. */
struct layout layout_fit(const struct grid *grid, const struct column_need *needs, size_t width);

/* Whether the layout of an earlier grid with the same titles also suits this one. */
bool layout_holds(const struct layout *layout, const struct grid *grid,
                  const struct column_need *needs);

/* Cuts the middle out of a name that is too wide, since names differ at both ends. */
const char *layout_cut_name(struct arena *arena, const char *name, size_t width);
