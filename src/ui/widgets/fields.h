/* Draws the headings and the cells of a table whose rows stand side by side as fields. */
#pragma once

#include "layout.h"
#include "ui/model/state.h"

enum {
    TITLE_LINES = 2,
};

/* Each array has an item for each shown row, and lasts for one frame. */
struct headings {
    const char **titles;
    int *widths;
    int total_width; /* with a gap before each field */
};

/* Titles are shortened if the fields would need more than `room`. */
struct headings headings_choose(struct ui *ui, const struct shown_table *shown, int room,
                                bool in_one_line);

/* Returns whether no title of the fields in sight needs a second line. */
bool headings_fit_one_line(struct ui *ui, const struct headings *headings,
                           const struct grid_layout *grid);

/* Draws a row's title with its unit below, if there is a line for that. */
void draw_heading(struct ui *ui, struct rect rect, const struct headings *headings,
                  const struct shown_row *row, const char *sort_mark, bool at_cursor);

/* Draws a cell's number, and its bar if the field has one. */
void draw_field(struct ui *ui, const struct grid_field *field, int y, const struct shown_row *row,
                size_t slot, bool at_cursor);

/* Draws a text at the right of a line. It is cut if it is too long. */
void draw_right(struct canvas *canvas, struct rect rect, int line, enum role role,
                const char *text);
