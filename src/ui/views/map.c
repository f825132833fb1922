/* The map view: the cursor's row as a heat map. Its tiles are laid out by the machine's topology,
 * or else form a timeline with the columns down and time across. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "dump.h"
#include "map/map_layout.h"
#include "map/streaks.h"
#include "map/tile.h"
#include "ui/model/breakdown/who.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/format.h"
#include "ui/widgets/labels.h"
#include "ui/widgets/plot.h"
#include "view.h"

enum {
    LEGEND_CELLS = 16,
    MARGIN_LINES = 2,  /* for the strip of row titles and for the legend */
    ROOMY_HEIGHT = 30, /* a screen this tall has a blank line above and below the tiles */
    LABELLED_WIDTH = 36,
    TALLEST_TIMELINE = 3, /* lines for each column */
};

struct map_areas {
    struct rect strip, labels, tiles, legend;
};

static int compare_tiles(const void *left, const void *right)
{
    const struct tile *const a = left, *const b = right;
    const size_t keys[][2] = {
        {a->socket, b->socket}, {a->node, b->node},     {a->cluster, b->cluster},
        {a->core, b->core},     {a->column, b->column},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void list_tiles(struct ui *ui, struct map *map)
{
    const struct table *const table = ui->shown.table;
    const struct machine *const machine = table->schema->machine;
    const uint32_t types = (uint32_t)machine->core_type_count;

    map->tiles = ARENA_NEW(&ui->canvas.arena, struct tile, table->column_count);
    map->tile_count = (int)table->column_count;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct cpu *const cpu = &machine->cpus[column_first_cpu(&table->columns[i])];

        map->tiles[i] = (struct tile){
            .socket = table->by < BY_SOCKET ? cpu->socket : 0,
            .node = table->by < BY_NODE ? cpu->node : 0,
            .cluster = table->by < BY_CACHE ? cpu->cache * types + cpu->type : 0,
            .core = cpu->core,
            .column = i,
        };
    }
    qsort(map->tiles, table->column_count, sizeof(*map->tiles), compare_tiles);
}

static const char *section_name(struct ui *ui, const struct tile *tile, bool by_node)
{
    const struct machine *const machine = ui->shown.table->schema->machine;

    return by_node && machine->node_count > machine->socket_count && ui->selection.by < BY_NODE &&
                   tile->node != NO_NODE
               ? canvas_printf(&ui->canvas, "S%u N%u", tile->socket, tile->node)
               : canvas_printf(&ui->canvas, "S%u", tile->socket);
}

static struct map_areas divide(struct ui *ui, struct rect area, int labels)
{
    const bool margins = area.height > MARGIN_LINES;
    struct map_areas areas = {.strip = rect_take_top(&area, margins)};

    areas.legend = rect_take_bottom(&area, margins);
    area = rect_inset(area, 0, area.height > MARGIN_LINES && ui->canvas.height >= ROOMY_HEIGHT);
    areas.labels = rect_take_left(&area, labels);
    areas.tiles = area;
    return areas;
}

static struct map_areas arrange(struct ui *ui, struct map *map, struct rect area)
{
    list_tiles(ui, map);

    const struct tile *const first = map->tiles, *const last = &map->tiles[map->tile_count - 1];
    const bool labelled = (first->socket != last->socket || first->node != last->node) &&
                          area.width >= LABELLED_WIDTH;
    const struct map_areas areas =
        divide(ui, area, labelled ? (int)strlen(section_name(ui, last, true)) + 1 : 0);

    layout_map(map, areas.tiles.width, areas.tiles.height);
    return areas;
}

static struct scale map_scale(struct ui *ui, const struct shown_row *row)
{
    double low = INFINITY, high = -INFINITY;

    for (size_t i = 0; ui->stretched && i < ui->shown.table->column_count; i++) {
        if (row->values->cells[i].absence == PRESENT) {
            low = fmin(low, row->values->cells[i].value);
            high = fmax(high, row->values->cells[i].value);
        }
    }
    return low <= high ? scale_stretched(low, high) : row->shown_scale;
}

/* Draws the value under the cursor, which `owner` holds, then the scale and the stats. */
static void draw_legend(struct ui *ui, struct rect line, size_t owner, struct scale scale)
{
    struct canvas *const canvas = &ui->canvas;
    const struct shown_row *const row = shown_cursor_row(&ui->shown);
    const char *const low = canvas_printf(canvas, " %s ", format_value(canvas, scale.low, scale));
    const char *const high = canvas_printf(canvas, " %s", format_value(canvas, scale.high, scale));
    const char *const who = who_top(&who_leads(ui, who_threads(ui))[ui->shown.cursor_column]).name;
    struct pen pen = pen_at(canvas, line, 0);

    pen_whole(&pen, ROLE_TITLE,
              canvas_printf(canvas, "%s: %s %s", slot_title(ui, ui->shown.cursor_column),
                            cell_text(ui, row, owner), row->shown_unit));
    if (who && rect_is_empty(ui->layout.keys) && pen_whole(&pen, ROLE_TEXT, "  "))
        draw_key_name(&pen, ROLE_TEXT, who);
    if (pen_room(&pen) >=
        canvas_text_width(canvas, low) + LEGEND_CELLS + canvas_text_width(canvas, high)) {
        pen_right(&pen, ROLE_TEXT, high);
        for (int i = LEGEND_CELLS - 1; i >= 0; i--) {
            const double fraction = (i + 0.5) / LEGEND_CELLS;

            canvas_put(canvas, --pen.end, pen.y, role_of_heat(fraction),
                       glyph_for(canvas->glyphs->shades, fraction));
        }
        pen_right(&pen, ROLE_TEXT, low);
    }
    for (size_t i = 0; i < STAT_COUNT; i++)
        if (!pen_whole(&pen, ROLE_FAINT,
                       canvas_printf(canvas, "  %s %s", stat_titles[i],
                                     cell_text(ui, row, ui->shown.table->column_count + i))))
            break;
}

static const struct tile *cursor_tile(const struct ui *ui)
{
    const struct tile *tile = ui->map->tiles;

    while (tile->column != ui->shown.cursor_column)
        tile++;
    return tile;
}

static void draw_topology(struct ui *ui, struct panel *panel, const struct shown_row *row)
{
    struct map *const map = ARENA_NEW(&ui->canvas.arena, struct map, 1);
    const struct map_areas areas = arrange(ui, map, panel->inside);
    const size_t *const owners = shown_owners(&ui->shown, &ui->canvas.arena, row);
    const struct scale scale = map_scale(ui, row);
    const int visible = (areas.tiles.height - map->tile_height) / map->line_pitch + 1;
    const struct who_leaders *const leaders =
        map->tile_height >= NAMED_TILE_HEIGHT ? who_leads(ui, who_threads(ui)) : NULL;

    ui->map = map;
    ui->page = visible;
    ui->first_line =
        scroll_to_show(ui->first_line, cursor_tile(ui)->line, visible, map->line_count);
    for (const struct tile *tile = map->tiles; tile < map->tiles + map->tile_count; tile++) {
        const int line = tile->line - ui->first_line;
        const size_t owner = owners[tile->column];
        const struct rect rect = {areas.tiles.x + tile->x, areas.tiles.y + line * map->line_pitch,
                                  map->tile_width, map->tile_height};
        struct pen label = pen_at(&ui->canvas, areas.labels, line * map->line_pitch);

        if (line < 0 || line >= visible)
            continue;
        if (tile->starts_section || (line == 0 && tile->x == 0))
            pen_whole(&label, ROLE_HEADING, section_name(ui, tile, map->by_node));
        tile_draw(ui, rect, tile->column, owner,
                  scale_fraction(scale, row->values->cells[owner].value),
                  leaders ? who_top(&leaders[tile->column]).name : NULL);
        /* A second click on a tile selects its CPUs. */
        cursor_on_click(ui, rect, (int)tile->column, -1,
                        tile->column == ui->shown.cursor_column ? cursor_select : NULL);
    }
    draw_row_strip(ui, areas.strip);
    draw_legend(ui, areas.legend, owners[ui->shown.cursor_column], scale);
    panel_range(panel, "lines", ui->first_line, visible, map->line_count);
}

static bool shows_keys(const struct ui *ui)
{
    return ui->timeline_of_keys && ui_shows_tasks(ui) && ui->shown.row_count;
}

static void draw_timeline(struct ui *ui, struct panel *panel, const struct shown_row *row)
{
    const int count = (int)ui->shown.table->column_count;
    const size_t *const owners = shown_owners(&ui->shown, &ui->canvas.arena, row);
    const struct map_areas areas = divide(ui, panel->inside, label_width(ui) + 1);
    struct rect rect = areas.tiles;
    const bool has_axis = rect_take_bottom(&rect, rect.height > 2).height;
    const int height = clamp(rect.height / count, 1, TALLEST_TIMELINE);
    const int visible = MIN(count, rect.height / height);
    const int labels = areas.labels.width - (rect.width > 0);
    const struct plot plot = plot_open(ui, row, rect.width);
    const bool of_keys = shows_keys(ui);

    ui->lists_columns = true;
    ui->page = visible;
    ui->first_line = scroll_to_show(ui->first_line, shown_cursor_rank(&ui->shown), visible, count);
    rect.height = visible * height;
    for (int line = 0; line < rect.height; line++) {
        const size_t column = ui->shown.order[ui->first_line + line / height];

        if (line % height == 0)
            draw_label(ui, (struct rect){areas.labels.x, rect.y + line, labels, 1}, column);
        if (!of_keys)
            draw_sparkline(ui, (struct rect){rect.x, rect.y + line, rect.width, 1}, &plot,
                           ui->canvas.glyphs->shades, owners[column]);
    }
    if (of_keys) {
        streaks_draw(ui, rect, height, &plot, areas.strip, areas.legend);
    } else {
        draw_row_strip(ui, areas.strip);
        draw_legend(ui, areas.legend, owners[ui->shown.cursor_column], plot.scale);
    }
    if (has_axis)
        draw_time_axis(ui, rect, &plot);
    panel_range(panel, columns_noun(ui), ui->first_line, visible, count);
}

static void draw(struct ui *ui, struct panel *panel)
{
    if (shows_keys(ui)) {
        draw_window_title(ui, panel, ui->shown.table);
        border_text(&panel->top, ROLE_TITLE, "Who ran");
        draw_timeline(ui, panel, shown_cursor_row(&ui->shown));
        return;
    }
    if (!draw_table_title(ui, panel))
        return;
    (ui->timeline ? draw_timeline : draw_topology)(ui, panel, shown_cursor_row(&ui->shown));
    draw_cursor_remark(ui, panel);
}

static void request_lines(struct ui *ui, struct rect room, struct screen_request *request)
{
    const int margins = MARGIN_LINES + (ui->canvas.height >= ROOMY_HEIGHT ? 2 : 0);
    const int count = (int)ui->shown.table->column_count;
    struct map map;

    if (ui->timeline) { /* It needs a line for its axis, and shows the past without a chart. */
        request->view_lines =
            margins + 1 + count * clamp((room.height - margins - 1) / count, 1, TALLEST_TIMELINE);
        request->chart = PANE_HIDDEN;
    } else {
        arrange(ui, &map, room);
        request->view_lines = margins + map_height(&map);
    }
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    const struct map *const map = ui->map;

    if (!map) {
        cursor_move(ui, motion, steps);
        return;
    }

    const struct tile *const from = cursor_tile(ui), *to = from;
    const int line = from->line + (motion == MOTION_PAGE ? steps * ui->page : steps);

    if (motion == MOTION_ACROSS)
        to = &map->tiles[clamp((int)(from - map->tiles) + steps, 0, map->tile_count - 1)];
    else if (motion == MOTION_PAGE && (line < 0 || line >= map->line_count))
        to = &map->tiles[line < 0 ? 0 : map->tile_count - 1];
    else
        for (const struct tile *tile = map->tiles; tile < map->tiles + map->tile_count; tile++)
            if (tile->line == line && (to == from || abs(tile->x - from->x) < abs(to->x - from->x)))
                to = tile;
    cursor_place(ui, (int)to->column, -1);
}

static void dump(struct ui *ui, struct report *report)
{
    (shows_keys(ui) ? dump_key_intervals : ui->timeline ? dump_intervals : dump_table)(ui, report);
}

const struct view map_view = {
    .name = "Map",
    .shows_table = true,
    .key_sets = KEYS_MAP,
    .request = request_lines,
    .draw = draw,
    .move = move,
    .dump = dump,
};
