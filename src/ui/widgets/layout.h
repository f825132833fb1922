/* Where things go on the screen. Pure arithmetic: a part that has no room gets an empty rect. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "percore/base/number.h"
#include "percore/term/rect.h"

/* The first of `visible` items out of `count`: as near to `first` as keeps `cursor` in sight. */
int scroll_to_show(int first, int cursor, int visible, int count);

enum pane_request {
    PANE_IF_ROOM,
    PANE_SHOWN,
    PANE_HIDDEN,
};

struct screen_request {
    int notice_lines, long_notice_lines; /* the second if the view can spare them */
    int view_lines;                      /* what the view can fill; 0 for any number */
    enum pane_request detail, chart;
};

struct screen_layout {
    struct rect header, tabs, view, chart, detail, notices, key_bar;
    bool framed; /* the view has a border, which is part of its rect */
};

struct screen_layout layout_screen(int width, int height, const struct screen_request *request);

/* A table of lines and fields. The labels, and the last lines or fields, do not scroll. */
struct grid_request {
    int label_width, heading_lines;
    int line_count, frozen_lines;
    int field_count, frozen_fields;
    const int *field_widths; /* of the scrolling fields, then of the frozen ones */
    bool bars;
    int cursor_line, cursor_field;
    int first_line, first_field; /* where it was scrolled to */
};

enum {
    GRID_FIELD_LIMIT = 128,
    NUMBER_WIDTH = 6,
};

struct grid_field {
    int index; /* frozen fields follow the scrolling ones */
    int x, width;
    int bar_width; /* the left part of the width */
};

struct grid_layout {
    struct rect headings, body, rule, frozen; /* each of the full width */
    int label_width;
    int first_line, first_field;
    struct grid_field fields[GRID_FIELD_LIMIT];
    int field_count, scrolling_fields;
    int spark_x, spark_width;
};

void layout_grid(struct rect area, const struct grid_request *request, struct grid_layout *grid);
