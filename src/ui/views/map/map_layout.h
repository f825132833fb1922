/* Works out where the tiles of the map go. This is pure arithmetic and draws nothing. */
#pragma once

#include <stdint.h>

#include "ui/widgets/layout.h"

/* A tile shows one column of the table. A cluster is the CPUs of one core type in one cache. */
struct tile {
    size_t column;
    uint32_t socket, node, cluster, core;
    /* layout_map sets the rest. A section is a socket or a node, and starts in a new line. */
    int x, line;
    bool starts_section;
};

struct map {
    struct tile *tiles; /* sorted by socket, node, cluster and core */
    int tile_count;
    /* layout_map sets the rest. */
    int tile_width, tile_height;
    int line_pitch, line_count; /* a line of tiles takes line_pitch lines of the screen */
    bool by_node;               /* each node has a section, not just each socket */
};

/* Chooses the largest tiles that all fit. If not even single cells fit, the map is too tall. */
void layout_map(struct map *map, int width, int height);

/* Returns how many lines of the screen the map takes. */
int map_height(const struct map *map);
