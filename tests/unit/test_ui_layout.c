/* The layout arithmetic, at every size of screen and for 1 to 4096 CPUs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/arena.h"
#include "ui/views/map/map_layout.h"

enum {
    WIDEST = 300,
    TALLEST = 100,
    MOST_CPUS = 4096,
    STATS = 4,
    SIZE_COUNT = WIDEST * TALLEST,
};

/* Unlike assert_true, it costs nothing while it holds, and tells the size. */
#define HOLDS(condition, area)                                                      \
    do {                                                                            \
        if (!(condition))                                                           \
            fail_msg("%s fails at %dx%d", #condition, (area).width, (area).height); \
    } while (0)

static bool is_within(struct rect inner, struct rect outer)
{
    return rect_is_empty(inner) ||
           (rect_holds(outer, inner.x, inner.y) &&
            rect_holds(outer, inner.x + inner.width - 1, inner.y + inner.height - 1));
}

/* Returns the line after the last. */
static int check_stacked(const struct rect *parts, size_t count, struct rect area)
{
    int y = area.y;

    for (size_t i = 0; i < count; i++) {
        HOLDS(is_within(parts[i], area), area);
        HOLDS(rect_is_empty(parts[i]) || parts[i].y == y, area);
        y += parts[i].height;
    }
    return y;
}

static void the_parts_tile_the_screen(void **state)
{
    static const struct screen_request requests[] = {
        {0, 0, PANE_HIDDEN, .chart = PANE_HIDDEN},
        {1, 9, PANE_IF_ROOM, .chart = PANE_IF_ROOM},
        {2, 16, PANE_SHOWN, .chart = PANE_IF_ROOM},
        {20, MOST_CPUS, PANE_SHOWN, .chart = PANE_IF_ROOM},
        {1, 9, PANE_IF_ROOM, PANE_IF_ROOM, .has_keys = true},
        {3, MOST_CPUS, PANE_SHOWN, PANE_IF_ROOM, true, true, true, 1, MOST_CPUS - 4},
    };

    (void)state;
    for (int size = 0; size < SIZE_COUNT; size++) {
        const int width = 1 + size % WIDEST, height = 1 + size / WIDEST;

        for (size_t i = 0; i < COUNT_OF(requests); i++) {
            const struct rect screen = {0, 0, width, height};
            const struct screen_layout it = layout_screen(width, height, &requests[i]);
            const struct rect parts[] = {it.header, it.tabs,   it.path,    it.view,   it.keys,
                                         it.chart,  it.detail, it.notices, it.key_bar};

            HOLDS(check_stacked(parts, COUNT_OF(parts), screen) == height, screen);
            HOLDS(it.view.height >= (it.framed ? 3 : 1), screen);
            HOLDS(height < 3 || it.key_bar.height == 1, screen);
        }
    }
}

static void check_grid(struct rect area, const struct grid_request *request)
{
    struct grid_layout grid;

    layout_grid(area, request, &grid);

    const struct rect parts[] = {grid.headings, grid.body, grid.rule, grid.frozen};
    int x = area.x + grid.label_width;

    check_stacked(parts, COUNT_OF(parts), area);
    HOLDS(grid.first_line >= 0 && grid.first_line + grid.body.height <= request->line_count, area);
    HOLDS(request->cursor_line >= grid.first_line &&
              request->cursor_line < grid.first_line + grid.body.height,
          area);
    HOLDS(area.height < 7 || grid.frozen.height == request->frozen_lines, area);
    for (const struct grid_field *field = grid.fields; field < grid.fields + grid.field_count;
         field++) {
        HOLDS(field->x > x && field->width - field->bar_width >= NUMBER_WIDTH, area);
        x = field->x + field->width;
    }
    HOLDS(x <= area.x + area.width, area);
    HOLDS(!grid.spark_width ||
              (grid.spark_x > x && grid.spark_x + grid.spark_width <= area.x + area.width),
          area);
    if (area.width > request->label_width + NUMBER_WIDTH)
        HOLDS(request->cursor_field >= grid.first_field &&
                  request->cursor_field < grid.first_field + grid.scrolling_fields,
              area);
    if (area.width >= 60)
        HOLDS(grid.field_count - grid.scrolling_fields == request->frozen_fields, area);
}

static void check_both_orientations(struct rect area, int cpus, int cursor)
{
    static const int metric_widths[] = {6, 6, 6, 7, 20, 11, 6, 8};
    static int cpu_widths[MOST_CPUS + STATS];
    const int metrics = COUNT_OF(metric_widths);

    for (size_t i = 0; !cpu_widths[COUNT_OF(cpu_widths) - 1]; i++)
        cpu_widths[i] = NUMBER_WIDTH;
    check_grid(area, &(struct grid_request){
                         .label_width = 6,
                         .heading_lines = 3,
                         .line_count = cpus,
                         .frozen_lines = STATS,
                         .field_count = metrics,
                         .field_widths = metric_widths,
                         .bars = true,
                         .cursor_line = cursor,
                         .cursor_field = cursor % metrics,
                         .first_line = cpus / 3,
                         .first_field = cpus % metrics,
                     });
    check_grid(area, &(struct grid_request){
                         .label_width = 20,
                         .heading_lines = 1,
                         .line_count = metrics,
                         .field_count = cpus,
                         .frozen_fields = STATS,
                         .field_widths = cpu_widths,
                         .cursor_line = cursor % metrics,
                         .cursor_field = cursor,
                         .first_field = cpus / 3,
                     });
}

static void a_table_fits_every_size(void **state)
{
    static const int counts[] = {1, 2, 8, 97, 512, MOST_CPUS};

    (void)state;
    for (int size = 0; size < SIZE_COUNT; size++) {
        const int width = 1 + size % WIDEST, height = 1 + size / WIDEST;

        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            check_both_orientations((struct rect){1, 2, width, height}, counts[i], 0);
            check_both_orientations((struct rect){1, 2, width, height}, counts[i], counts[i] - 1);
        }
    }
}

static void a_table_reaches_every_cpu(void **state)
{
    static const struct rect areas[] = {
        {0, 0, 1, 1}, {0, 0, 20, 3}, {1, 3, 78, 18}, {2, 3, 296, 95}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(areas); i++) {
        for (int cpus = 1; cpus <= MOST_CPUS; cpus++) {
            check_both_orientations(areas[i], cpus, cpus - 1);
            check_both_orientations(areas[i], MOST_CPUS, cpus - 1);
        }
    }
}

static struct map make_map(int cpus, int sockets, int nodes, int clusters)
{
    static struct tile tiles[MOST_CPUS];

    for (int i = 0; i < cpus; i++)
        tiles[i] = (struct tile){.socket = (uint32_t)(i * sockets / cpus),
                                 .node = (uint32_t)(i * nodes / cpus),
                                 .cluster = (uint32_t)(i * clusters / cpus)};
    return (struct map){.tiles = tiles, .tile_count = cpus};
}

/* In reading order, so that tiles do not overlap and the arrow keys pass each. */
static void check_map(struct map *map, struct rect area)
{
    layout_map(map, area.width, area.height);
    HOLDS(map->tile_height <= area.height && map->tile_height <= map->line_pitch, area);
    HOLDS(map_height(map) <= area.height || map->tile_width == 1, area);
    HOLDS(map->tiles[0].line == 0 && map->tiles[map->tile_count - 1].line == map->line_count - 1,
          area);
    for (const struct tile *tile = map->tiles; tile < map->tiles + map->tile_count; tile++) {
        HOLDS(tile->x >= 0 && tile->x + map->tile_width <= area.width, area);
        if (tile > map->tiles)
            HOLDS(tile->line == tile[-1].line + 1 ||
                      (tile->line == tile[-1].line && tile->x >= tile[-1].x + map->tile_width &&
                       tile->socket == tile[-1].socket),
                  area);
    }
}

static void a_map_fits_every_size(void **state)
{
    static const int machines[][4] = {{1, 1, 1, 1}, {8, 1, 1, 1}, {22, 1, 1, 3}, {96, 2, 4, 12}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        struct map map = make_map(machines[i][0], machines[i][1], machines[i][2], machines[i][3]);

        for (int size = 0; size < SIZE_COUNT; size++)
            check_map(&map, (struct rect){0, 0, 1 + size % WIDEST, 1 + size / WIDEST});
    }
}

/* Each count meets another size, and the sizes cover the whole range. */
static void a_map_holds_any_number_of_cpus(void **state)
{
    (void)state;
    for (int cpus = 1; cpus <= MOST_CPUS; cpus++) {
        const int sockets = 1 << cpus % 5;
        struct map map =
            make_map(cpus, sockets, sockets << cpus % 3, sockets << (cpus % 3 + cpus % 4));

        check_map(&map, (struct rect){0, 0, 1 + cpus * 7 % WIDEST, 1 + cpus % (TALLEST + 1)});
    }
}

/* 80x24 leaves 70x13 after the bars, the border, four notices, the labels and the legend. */
static void a_map_of_512_cpus_fits_80x24(void **state)
{
    static const int shapes[][3] = {{1, 1, 1},   {2, 2, 2},   {2, 8, 32},
                                    {2, 32, 64}, {4, 16, 16}, {8, 8, 8}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct map map = make_map(512, shapes[i][0], shapes[i][1], shapes[i][2]);

        check_map(&map, (struct rect){0, 0, 70, 13});
        assert_in_range(map_height(&map), 1, 13);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_tile_the_screen),
        cmocka_unit_test(a_table_fits_every_size),
        cmocka_unit_test(a_table_reaches_every_cpu),
        cmocka_unit_test(a_map_fits_every_size),
        cmocka_unit_test(a_map_holds_any_number_of_cpus),
        cmocka_unit_test(a_map_of_512_cpus_fits_80x24),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
