/* One metric as a heat map: laid out by topology, or with CPUs down and time across. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "map_layout.h"
#include "ui/widgets/widgets.h"

enum {
    LEGEND_CELLS = 16,
    MARGIN_LINES = 2,  /* the strip of fields and the legend */
    ROOMY_HEIGHT = 30, /* from here on a blank line follows the strip and precedes the legend */
    LABELLED_WIDTH = 36,
    TALLEST_STREAK = 3,
};

struct map_areas {
    struct rect strip, labels, tiles, legend;
};

/* What all tiles of a frame share. */
struct tile_context {
    struct ui *ui;
    const struct shown_row *field;
    const size_t *owners;
    struct scale scale;
};

static const struct cpu *first_cpu(const struct scene *scene, size_t column)
{
    return &scene->table->schema->machine->cpus[column_first_cpu(&scene->table->columns[column])];
}

static int compare_tiles(const void *left, const void *right, void *context)
{
    const struct tile *const a = left, *const b = right;
    const size_t keys[][2] = {
        {a->socket, b->socket},
        {a->node, b->node},
        {a->cluster, b->cluster},
        {first_cpu(context, a->column)->core, first_cpu(context, b->column)->core},
        {a->column, b->column},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static struct map *list_tiles(struct ui *ui)
{
    struct scene *const scene = &ui->scene;
    const size_t count = scene->table->column_count;
    const uint32_t types = (uint32_t)scene->table->schema->machine->core_type_count;
    struct map *const map = ARENA_NEW(&ui->canvas.arena, struct map, 1);

    map->tiles = ARENA_NEW(&ui->canvas.arena, struct tile, count);
    map->tile_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        const struct cpu *const cpu = first_cpu(scene, i);

        map->tiles[i] = (struct tile){
            .socket = scene->by < BY_SOCKET ? cpu->socket : 0,
            .node = scene->by < BY_NODE ? cpu->node : 0,
            .cluster = scene->by < BY_CACHE ? cpu->cache * types + cpu->type : 0,
            .column = i,
        };
    }
    qsort_r(map->tiles, count, sizeof(*map->tiles), compare_tiles, scene);
    return map;
}

static bool has_sections(const struct map *map)
{
    const struct tile *const last = &map->tiles[map->tile_count - 1];

    return last->socket != map->tiles->socket || last->node != map->tiles->node;
}

static const char *section_name(struct ui *ui, const struct tile *tile, bool by_node)
{
    const struct machine *const machine = ui->scene.table->schema->machine;

    return by_node && machine->node_count > machine->socket_count && ui->scene.by < BY_NODE &&
                   tile->node != NO_NODE
               ? canvas_printf(&ui->canvas, "S%u N%u", tile->socket, tile->node)
               : canvas_printf(&ui->canvas, "S%u", tile->socket);
}

static int padding(struct ui *ui)
{
    return ui->canvas.height >= ROOMY_HEIGHT;
}

static struct map_areas divide(struct ui *ui, struct rect area, int labels)
{
    const bool margins = area.height > MARGIN_LINES;
    struct map_areas areas = {.strip = rect_take_top(&area, margins)};

    areas.legend = rect_take_bottom(&area, margins);
    area = rect_inset(area, 0, area.height > MARGIN_LINES ? padding(ui) : 0);
    areas.labels = rect_take_left(&area, labels);
    areas.tiles = area;
    return areas;
}

static struct map_areas arrange(struct ui *ui, struct map *map, struct rect area)
{
    const char *const longest = section_name(ui, &map->tiles[map->tile_count - 1], true);
    const bool labelled = has_sections(map) && area.width >= LABELLED_WIDTH;
    const struct map_areas areas = divide(ui, area, labelled ? (int)strlen(longest) + 1 : 0);

    layout_map(map, areas.tiles.width, areas.tiles.height);
    return areas;
}

static struct scale map_scale(struct ui *ui, const struct shown_row *field)
{
    const struct row *const row = scene_row(&ui->scene, field);
    double low = INFINITY, high = -INFINITY;

    for (size_t i = 0; ui->stretched && i < ui->scene.table->column_count; i++) {
        if (row->cells[i].absence == PRESENT) {
            low = fmin(low, row->cells[i].value);
            high = fmax(high, row->cells[i].value);
        }
    }
    return low <= high ? scale_stretched(low, high) : field->shown_scale;
}

static void draw_legend(struct ui *ui, struct rect line, const struct shown_row *field,
                        struct scale scale)
{
    struct canvas *const canvas = &ui->canvas;
    const struct scene *const scene = &ui->scene;
    const char *const low = canvas_printf(canvas, " %s ", format_value(canvas, scale.low, scale));
    const char *const high = canvas_printf(canvas, " %s", format_value(canvas, scale.high, scale));
    const size_t owner = scene_owners(scene, &canvas->arena, field)[scene->column];
    struct pen pen = pen_at(canvas, line, 0);

    pen_whole(&pen, ROLE_TITLE,
              canvas_printf(canvas, "%s: %s %s", slot_title(ui, scene->column),
                            cell_text(ui, field, owner), field->shown_unit));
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
    for (size_t slot = scene->table->column_count; slot < scene->table->column_count + STAT_COUNT;
         slot++)
        if (!pen_whole(
                &pen, ROLE_FAINT,
                canvas_printf(canvas, "  %s %s", slot_title(ui, slot), cell_text(ui, field, slot))))
            break;
}

/* Too small for a number. A selected one shows its tenth of the scale as a digit. */
static void paint_cell(const struct tile_context *painter, struct rect rect, size_t column,
                       double fraction)
{
    struct canvas *const canvas = &painter->ui->canvas;
    const struct scene *const scene = &painter->ui->scene;
    const enum absence absence =
        scene_cell(scene, painter->field, painter->owners[column])->absence;

    if (column == scene->column)
        canvas_fill(canvas, rect, ROLE_FOCUS, canvas->glyphs->target);
    else if (absence != PRESENT)
        canvas_fill(canvas, rect, ROLE_FAINT, absence == ABSENT_OFFLINE ? 'x' : '?');
    else if (scene_is_selected(scene, column))
        canvas_fill(canvas, rect, ROLE_SELECTED, glyph_for(L"0123456789", fraction));
    else
        canvas_fill(canvas, rect, role_of_heat(fraction),
                    glyph_for(canvas->glyphs->shades, fraction));
}

/* As much of "CPU 5" or "socket0-core2" as fits. */
static void name_tile(struct ui *ui, struct pen *pen, size_t column)
{
    const struct column *const named = &ui->scene.table->columns[column];
    const char *const hyphen = strchr(named->name, '-');

    if (!pen_whole(pen, ROLE_TEXT, slot_title(ui, column)))
        pen_whole(pen, ROLE_TEXT, hyphen ? hyphen + 1 : named->name);
    if (ui->scene.by != BY_TYPE && pen_room(pen) > 1)
        pen_right(pen, ROLE_TEXT, named->core_type);
}

static void paint_tile(const struct tile_context *painter, struct rect rect, size_t column,
                       double fraction)
{
    struct ui *const ui = painter->ui;
    const char *const unit = painter->field->shown_unit;
    const size_t owner = painter->owners[column];
    const bool present = scene_cell(&ui->scene, painter->field, owner)->absence == PRESENT;
    const struct rect inside =
        rect_inset(rect, rect.height > 1 && rect.width > NUMBER_WIDTH + 2, 0);
    struct pen top = pen_at(&ui->canvas, inside, 0);
    struct pen value = pen_at(&ui->canvas, inside, rect.height / 2);

    canvas_shade(&ui->canvas, rect, present ? role_of_heat(fraction) : ROLE_STRIP);
    if (column == ui->scene.column)
        canvas_shade(&ui->canvas, (struct rect){rect.x, rect.y, rect.width, 1}, ROLE_FOCUS);
    if (rect.height > 2 && present && *unit &&
        canvas_text_width(&ui->canvas, unit) < inside.width - NUMBER_WIDTH)
        pen_right(&value, ROLE_TEXT, canvas_printf(&ui->canvas, " %s", unit));
    pen_right(&value, ROLE_TITLE, cell_text(ui, painter->field, owner));
    top.end = rect.height > 1 ? top.end : value.end;
    if (column == ui->scene.column) {
        top.x = rect.x;
        pen_whole(&top, ROLE_TEXT, ui->canvas.glyphs->cursor);
    }
    if (scene_is_selected(&ui->scene, column))
        pen_whole(&top, ROLE_TEXT, ui->canvas.glyphs->selected);
    if (rect.height > 1) {
        name_tile(ui, &top, column);
    } else if (inside.width > NUMBER_WIDTH + 3 && table_is_by_cpu(ui->scene.table)) {
        top.end = inside.x + inside.width - NUMBER_WIDTH - 1;
        pen_whole(&top, ROLE_TEXT, ui->scene.table->columns[column].name);
    }
    if (rect.height > 2 && present)
        draw_bar(&ui->canvas, (struct rect){inside.x, rect.y + rect.height - 1, inside.width, 1},
                 fraction, ROLE_TEXT);
}

static const struct tile *cursor_tile(const struct ui *ui)
{
    const struct tile *tile = ui->map->tiles;

    while (tile->column != ui->scene.column)
        tile++;
    return tile;
}

static void draw_topology(struct ui *ui, struct panel *panel, const struct shown_row *field)
{
    struct map *const map = list_tiles(ui);
    const struct map_areas areas = arrange(ui, map, panel->inside);
    const struct tile_context painter = {
        ui, field, scene_owners(&ui->scene, &ui->canvas.arena, field), map_scale(ui, field)};
    const int visible = (areas.tiles.height - map->tile_height) / map->line_pitch + 1;

    ui->map = map;
    ui->page = visible;
    ui->first_line =
        scroll_to_show(ui->first_line, cursor_tile(ui)->line, visible, map->line_count);
    for (const struct tile *tile = map->tiles; tile < map->tiles + map->tile_count; tile++) {
        const int line = tile->line - ui->first_line;
        const struct rect rect = {areas.tiles.x + tile->x, areas.tiles.y + line * map->line_pitch,
                                  map->tile_width, map->tile_height};

        if (line < 0 || line >= visible)
            continue;
        if (tile->starts_section || (line == 0 && tile->x == 0)) {
            struct pen pen = pen_at(&ui->canvas, areas.labels, line * map->line_pitch);

            pen_whole(&pen, ROLE_HEADING, section_name(ui, tile, map->by_node));
        }
        (rect.width < NUMBER_WIDTH ? paint_cell : paint_tile)(
            &painter, rect, tile->column,
            scale_fraction(painter.scale,
                           scene_cell(&ui->scene, field, painter.owners[tile->column])->value));
        /* A second click on a tile selects it. */
        ui_on_click(ui, rect, tile->column == ui->scene.column ? click_label : click_cell,
                    (int)tile->column, -1);
    }
    draw_field_strip(ui, areas.strip);
    draw_legend(ui, areas.legend, field, painter.scale);
    panel_range(panel, "lines", ui->first_line, visible, map->line_count);
}

static int streak_height(const struct scene *scene, int lines)
{
    return clamp(lines / (int)scene->table->column_count, 1, TALLEST_STREAK);
}

static void draw_timeline(struct ui *ui, struct panel *panel, const struct shown_row *field)
{
    const struct scene *const scene = &ui->scene;
    const int count = (int)scene->table->column_count;
    const size_t *const owners = scene_owners(scene, &ui->canvas.arena, field);
    const struct map_areas areas = divide(ui, panel->inside, label_width(ui) + 1);
    struct rect plot = areas.tiles;
    const bool has_axis = rect_take_bottom(&plot, plot.height > 2).height;
    const int height = streak_height(scene, plot.height),
              visible = MIN(count, plot.height / height);
    const int points = points_to_show(ui, plot.width);
    const int first = trend_first_in_sight(&scene->trend, points);
    const struct scale scale = trend_scale(ui, field, first, points);
    const struct sparkline trace = {field->row, points, scale, scale, ui->canvas.glyphs->shades};

    ui->page = visible;
    ui->first_line = scroll_to_show(ui->first_line, (int)scene_rank(scene), visible, count);
    plot.height = visible * height;
    for (int line = 0; line < plot.height; line++) {
        const size_t column = scene->order[ui->first_line + line / height];

        if (line % height == 0)
            draw_label(ui,
                       (struct rect){areas.labels.x, plot.y + line,
                                     areas.labels.width - (plot.width > 0), 1},
                       column);
        draw_sparkline(ui, (struct rect){plot.x, plot.y + line, plot.width, 1}, &trace,
                       owners[column]);
    }
    if (has_axis)
        draw_time_axis(ui, plot, first, points);
    draw_field_strip(ui, areas.strip);
    draw_legend(ui, areas.legend, field, scale);
    panel_range(panel, columns_noun(scene), ui->first_line, visible, count);
}

static void draw(struct ui *ui, struct panel *panel)
{
    if (!describe_table(ui, panel))
        return;
    (ui->timeline ? draw_timeline : draw_topology)(ui, panel, scene_field(&ui->scene));
    describe_cursor(ui, panel);
}

static int lines(struct ui *ui, struct rect room)
{
    const int margins = MARGIN_LINES + 2 * padding(ui);

    if (ui->timeline)
        return margins + 1 +
               (int)ui->scene.table->column_count *
                   streak_height(&ui->scene, room.height - margins - 1);

    struct map *const map = list_tiles(ui);

    arrange(ui, map, room);
    return margins + map_height(map);
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    const struct map *const map = ui->map;

    if (!map) {
        move_in_table(ui, motion, steps);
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
    ui->scene.column = to->column;
}

static bool dump(struct ui *ui, struct report *report, struct error *error)
{
    return (ui->timeline ? dump_intervals : dump_table)(ui, report, error);
}

const struct view map_view = {
    .name = "Map",
    .shows_table = true,
    .lines = lines,
    .draw = draw,
    .move = move,
    .dump = dump,
};
