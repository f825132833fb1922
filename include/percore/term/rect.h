/* Rectangles of character cells, and ways to divide them. */
#pragma once

#include <stdbool.h>

struct rect {
    int x, y, width, height;
};

bool rect_is_empty(struct rect rect);
bool rect_holds(struct rect rect, int x, int y);
struct rect rect_inset(struct rect rect, int columns, int lines);

/* These cut a strip off `rect` and return it. The strip is smaller if `rect` is too small. */
struct rect rect_take_top(struct rect *rect, int height);
struct rect rect_take_bottom(struct rect *rect, int height);
struct rect rect_take_left(struct rect *rect, int width);
struct rect rect_take_right(struct rect *rect, int width);
