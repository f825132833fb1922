/* Draws one tile of the map, with as much as its size has room for. */
#pragma once

#include "ui/model/state.h"

enum {
    NAMED_TILE_HEIGHT = 4, /* A tile this tall has a line for its top thread. */
};

/* The column `owner` holds the value, which lies at `fraction` of the scale. `who` may be NULL. */
void tile_draw(struct ui *ui, struct rect rect, size_t column, size_t owner, double fraction,
               const char *who);
