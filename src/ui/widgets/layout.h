/* Works out where things go on the screen. This is pure arithmetic and draws nothing. A part that
 * has no room gets an empty rect. */
#pragma once

#include <stddef.h>

#include "percore/base/number.h"
#include "ui/model/panes.h"

/* Returns the first of `visible` items out of `count` that are in sight. It is as near to `first`
 * as it can be while `cursor` is in sight. */
int scroll_to_show(int first, int cursor, int visible, int count);

struct screen_request {
    int notice_lines;
    int view_lines; /* how many lines the view can fill; 0 for any number */
    enum pane_request detail, chart;
    bool has_path;
    bool has_keys, keys_come_first; /* If they do, the view scrolls to leave room for their pane. */
    int least_notice_lines; /* Beside that pane, the notices get more only if there is room. */
    int least_view_lines; /* With this many, the view does without its extras, but need not scroll.
                           */
};

struct screen_layout layout_screen(int width, int height, const struct screen_request *request);

/* A grid has lines, and each line has a label and fields. Frozen lines and fields come last and do
 * not scroll. A table's rows become either the fields or the lines. */
struct grid_request {
    int label_width, heading_lines;
    int line_count, frozen_lines;
    int field_count, frozen_fields; /* there is at least one field that scrolls */
    const int *field_widths;        /* of the scrolling fields, then of the frozen ones */
    bool bars;
    bool lines_come_first; /* To have all lines in sight, it keeps only the first frozen line. */
    int note_width;        /* of a text after the fields, which never scrolls; or 0 */
    int cursor_line, cursor_field;
    int first_line, first_field; /* the scroll position of the previous frame */
};

enum {
    GRID_FIELD_LIMIT = 128,
    NUMBER_WIDTH = 6,
};

struct grid_field {
    int index; /* frozen fields follow the scrolling ones */
    int x, width;
    int bar_width; /* the bar takes the left part of the width */
};

struct grid_layout {
    struct rect headings, body, rule, frozen; /* each has the full width */
    int label_width;
    int first_line, first_field;
    struct grid_field fields[GRID_FIELD_LIMIT];
    int field_count, scrolling_fields;
    int note_x, note_width;
    int spark_x, spark_width; /* where the sparklines go */
};

void layout_grid(struct rect area, const struct grid_request *request, struct grid_layout *grid);
