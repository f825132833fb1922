#include "map_layout.h"

#include <sys/param.h>

enum {
    TIDY_COUNT = 8,
};

/* Which parts of the topology stand apart. When lines run short, the finer parts are joined. */
enum grouping {
    GROUP_CLUSTERS, /* a section for each node, and gaps between its clusters */
    GROUP_NODES,    /* a section for each socket, and gaps between its nodes */
    GROUP_SOCKETS,
    GROUPING_COUNT,
};

static const struct tile_shape {
    int width, height, gap_across, gap_down;
} shapes[] = {
    {22, 5, 2, 1}, {15, 4, 1, 1}, {11, 3, 1, 1}, {7, 2, 1, 1}, {7, 2, 1, 0},
    {6, 1, 1, 0},  {3, 1, 1, 0},  {2, 1, 0, 0},  {1, 1, 0, 0},
};

static bool same_section(const struct tile *a, const struct tile *b, enum grouping grouping)
{
    return a->socket == b->socket && (grouping != GROUP_CLUSTERS || a->node == b->node);
}

static bool same_block(const struct tile *a, const struct tile *b, enum grouping grouping)
{
    return same_section(a, b, grouping) && (grouping == GROUP_SOCKETS || a->node == b->node) &&
           (grouping != GROUP_CLUSTERS || a->cluster == b->cluster);
}

/* Spreads tiles evenly over as few lines as possible. A line holds a multiple of eight, four or
 * two tiles if that needs no further line. */
static int tiles_per_line(int count, int most)
{
    if (count > most && most > 2) /* SMT siblings stay together. */
        most -= most % (most >= 4 * TIDY_COUNT ? TIDY_COUNT : 2);

    const int even = howmany(count, howmany(count, most));

    for (int multiple = TIDY_COUNT; multiple > 1; multiple /= 2)
        if (roundup(even, multiple) <= most && (multiple == 2 || even > 2 * multiple))
            return roundup(even, multiple);
    return even;
}

/* Places the tiles from left to right. A block of tiles that does not fit starts a new line. */
static void flow(struct map *map, const struct tile_shape *shape, enum grouping grouping, int width)
{
    const int pitch = shape->width + shape->gap_across;
    const int most = MAX(1, (width + shape->gap_across) / pitch);
    int x = 0, line = -1;

    for (int first = 0, count; first < map->tile_count; first += count) {
        struct tile *const block = &map->tiles[first];
        const bool new_section = first == 0 || !same_section(block - 1, block, grouping);

        for (count = 1;
             first + count < map->tile_count && same_block(block, block + count, grouping);)
            count++;
        if (new_section || x + count * pitch - shape->gap_across > width) {
            x = 0;
            line++;
        }

        const int per_line = tiles_per_line(count, most);

        for (int i = 0; i < count; i++) {
            block[i].x = x + i % per_line * pitch;
            block[i].line = line + i / per_line;
            block[i].starts_section = new_section && i == 0;
        }
        line = block[count - 1].line;
        x = count > per_line ? width : x + count * pitch + 1;
    }
    map->tile_width = shape->width;
    map->tile_height = shape->height;
    map->line_pitch = shape->height + shape->gap_down;
    map->line_count = line + 1;
    map->by_node = grouping == GROUP_CLUSTERS;
}

int map_height(const struct map *map)
{
    return (map->line_count - 1) * map->line_pitch + map->tile_height;
}

/* Tiles that hold numbers grow to nearly twice their width, as long as that takes no more lines. */
static void widen(struct map *map, struct tile_shape shape, int width)
{
    const int line_count = map->line_count, widest = MIN(shape.width * 2 - 1, width);

    while (shape.width >= NUMBER_WIDTH && map->line_count == line_count && shape.width < widest) {
        shape.width++;
        flow(map, &shape, GROUP_CLUSTERS, width);
    }
    if (map->line_count != line_count) {
        shape.width--;
        flow(map, &shape, GROUP_CLUSTERS, width);
    }
}

void layout_map(struct map *map, int width, int height)
{
    const struct tile_shape *const smallest = &shapes[COUNT_OF(shapes) - 1];

    for (const struct tile_shape *shape = shapes; shape < smallest; shape++) {
        if (shape->width > width || map->tile_count * shape->width * shape->height > width * height)
            continue;
        flow(map, shape, GROUP_CLUSTERS, width);
        if (map_height(map) <= height) {
            widen(map, *shape, width);
            return;
        }
    }
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        flow(map, smallest, grouping, width);
        if (map_height(map) <= height)
            return;
    }
    flow(map, smallest, GROUP_CLUSTERS, width);
}
