#include "percore/term/rect.h"

#include "percore/base/number.h"

bool rect_is_empty(struct rect rect)
{
    return rect.width <= 0 || rect.height <= 0;
}

bool rect_holds(struct rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

struct rect rect_inset(struct rect rect, int columns, int lines)
{
    rect_take_left(&rect, columns);
    rect_take_right(&rect, columns);
    rect_take_top(&rect, lines);
    rect_take_bottom(&rect, lines);
    return rect;
}

struct rect rect_take_top(struct rect *rect, int height)
{
    const struct rect strip = {rect->x, rect->y, rect->width, clamp(height, 0, rect->height)};

    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

struct rect rect_take_bottom(struct rect *rect, int height)
{
    height = clamp(height, 0, rect->height);
    rect->height -= height;
    return (struct rect){rect->x, rect->y + rect->height, rect->width, height};
}

struct rect rect_take_left(struct rect *rect, int width)
{
    const struct rect strip = {rect->x, rect->y, clamp(width, 0, rect->width), rect->height};

    rect->x += strip.width;
    rect->width -= strip.width;
    return strip;
}

struct rect rect_take_right(struct rect *rect, int width)
{
    width = clamp(width, 0, rect->width);
    rect->width -= width;
    return (struct rect){rect->x + rect->width, rect->y, width, rect->height};
}
