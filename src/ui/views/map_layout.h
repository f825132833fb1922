/* Where the map's tiles go. Pure arithmetic. */
#pragma once

#include <stdint.h>

#include "ui/widgets/layout.h"

/* Tiles come in the order of the topology. Equal numbers stand together. */
struct tile {
    size_t column;
    uint32_t socket, node, cluster;
    /* Set by layout_map. */
    int x, line;
    bool starts_section;
};

struct map {
    struct tile *tiles;
    int tile_count;
    /* Set by layout_map. */
    int tile_width, tile_height;
    int line_pitch, line_count; /* a line of tiles takes line_pitch lines of the screen */
    bool by_node;               /* each node has a section, not just each socket */
};

/* Takes the largest tiles with which all fit, down to one cell. If even those do not, it scrolls.
 */
void layout_map(struct map *map, int width, int height);

/* Lines of the screen. */
int map_height(const struct map *map);
