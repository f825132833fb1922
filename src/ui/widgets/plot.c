#include "widgets.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    MARK_WIDTH = 2, /* the cursor's and the selection's */
    TIME_LABEL_PITCH = 16,
    FEWEST_POINTS = 30,
};

void click_cell(struct ui *ui, int column, int field)
{
    if (column >= 0)
        ui->scene.column = (size_t)column;
    if (field >= 0)
        scene_choose_field(&ui->scene, (size_t)field);
}

void click_label(struct ui *ui, int column, int field)
{
    struct scene *const scene = &ui->scene;
    const struct cpuset cpus = cpuset_from_list(&scene->table->columns[column].cpus);

    click_cell(ui, column, field);
    scene->selected = scene_is_selected(scene, scene->column)
                          ? cpuset_difference(&scene->selected, &cpus)
                          : cpuset_union(&scene->selected, &cpus);
}

static void move_column(struct ui *ui, int steps)
{
    struct scene *const scene = &ui->scene;
    const int last = (int)scene->table->column_count - 1;

    scene->column = scene->order[clamp((int)scene_rank(scene) + steps, 0, last)];
}

void move_field(struct ui *ui, int steps)
{
    const int last = (int)ui->scene.field_count - 1;

    scene_choose_field(&ui->scene, (size_t)clamp((int)ui->scene.field + steps, 0, last));
}

void move_in_table(struct ui *ui, enum motion motion, int steps)
{
    if (motion == MOTION_ACROSS)
        move_field(ui, steps);
    else
        move_column(ui, motion == MOTION_PAGE ? steps * ui->page : steps);
}

void draw_field_strip(struct ui *ui, struct rect line)
{
    const struct scene *const scene = &ui->scene;
    const struct glyphs *const glyphs = ui->canvas.glyphs;
    struct pen pen = pen_at(&ui->canvas, line, 0);
    size_t first = scene->field + 1;

    for (int room = line.width - 2; first > 0; first--) {
        room -= 2 + canvas_text_width(&ui->canvas, scene->fields[first - 1].title);
        if (room < 0 && first <= scene->field)
            break;
    }
    if (first > 0)
        pen_whole(&pen, ROLE_KEY, glyphs->before);
    for (size_t i = first; i < scene->field_count; i++) {
        const char *const text = canvas_printf(&ui->canvas, " %s ", scene->fields[i].title);
        const int x = pen.x;

        if (i > scene->field && canvas_text_width(&ui->canvas, text) >= pen_room(&pen)) {
            pen_right(&pen, ROLE_KEY, glyphs->after);
            break;
        }
        pen_text(&pen, i == scene->field ? ROLE_FOCUS : ROLE_HEADING, text);
        ui_on_click(ui, (struct rect){x, line.y, pen.x - x, line.height}, click_cell, -1, (int)i);
    }
}

int label_width(struct ui *ui)
{
    const struct table *const table = ui->scene.table;
    size_t width = strlen(stat_titles[STAT_TOTAL]) - 1;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *const column = &table->columns[i];
        const bool typed = *column->core_type && table->by != BY_TYPE;

        width = MAX(width, strlen(column->name) + (typed ? 1 + strlen(column->core_type) : 0));
    }
    return MARK_WIDTH + (int)width;
}

void draw_label(struct ui *ui, struct rect rect, size_t slot)
{
    const struct scene *const scene = &ui->scene;
    const struct glyphs *const glyphs = ui->canvas.glyphs;
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (slot >= scene->table->column_count) {
        pen_skip(&pen, rect.width > (int)strlen(stat_titles[STAT_TOTAL]));
        pen_text(&pen, ROLE_HEADING, slot_title(ui, slot));
        return;
    }

    const struct column *const column = &scene->table->columns[slot];
    const bool selected = scene_is_selected(scene, slot);
    const bool pinned = cpuset_has(&ui->session.schema->pinned, column_first_cpu(column));

    if (rect.width >= MARK_WIDTH + (int)strlen(column->name)) {
        pen_whole(&pen, ROLE_KEY, slot == scene->column ? glyphs->cursor : " ");
        pen_whole(&pen, ROLE_SELECTED, selected ? glyphs->selected : " ");
    }
    pen_text(&pen, selected ? ROLE_SELECTED : pinned ? ROLE_KEY : ROLE_TEXT, column->name);
    if (scene->by != BY_TYPE)
        pen_right(&pen, ROLE_FAINT, column->core_type);
    ui_on_click(ui, rect, click_label, (int)slot, -1);
}

void draw_bar(struct canvas *canvas, struct rect rect, double fraction, enum role role)
{
    const int halves = (int)lround(2 * fraction * rect.width);
    const struct glyphs *const glyphs = canvas->glyphs;

    for (int i = 0; i < rect.width; i++) {
        if (2 * i >= halves)
            canvas_put(canvas, rect.x + i, rect.y, ROLE_BORDER, glyphs->bar_track);
        else
            canvas_put(canvas, rect.x + i, rect.y, role,
                       2 * i + 1 < halves ? glyphs->bar : glyphs->half_bar);
    }
}

struct scale trend_scale(struct ui *ui, const struct shown_row *field, int first, int count)
{
    const struct trend *const trend = &ui->scene.trend;
    const size_t columns = ui->scene.table->column_count;
    double low = INFINITY, high = -INFINITY;

    trend_range(trend, first, count, field->row, columns + STAT_MIN, &low, &high);
    trend_range(trend, first, count, field->row, columns + STAT_MAX, &low, &high);
    if (low > high || !isfinite(high - low))
        return field->scale;
    return ui->stretched ? scale_stretched(low, high) : scale_from_zero(low, high, field->unit);
}

int points_to_show(struct ui *ui, int places)
{
    ui->points_wanted = MAX(ui->points_wanted, places);
    int count = places;

    while (count / 2 >= MAX(ui->scene.trend.count, FEWEST_POINTS))
        count /= 2;
    return count;
}

void draw_sparkline(struct ui *ui, struct rect rect, const struct sparkline *trace, size_t slot)
{
    const struct trend *const trend = &ui->scene.trend;
    const int first = trend_first_in_sight(trend, trace->count);

    for (int point = MAX(0, -first); point < trace->count; point++) {
        const double value = trend_value(trend, first + point, trace->row, slot);
        const int start = point * rect.width / trace->count,
                  end = (point + 1) * rect.width / trace->count;

        if (!isnan(value))
            canvas_fill(&ui->canvas, (struct rect){rect.x + start, rect.y, end - start, 1},
                        role_of_heat(scale_fraction(trace->heat_scale, value)),
                        glyph_for(trace->ramp, scale_fraction(trace->scale, value)));
    }
}

/* Whether a point lies in the marked range, or is the one that the user has paused at. */
static bool point_is_chosen(const struct scene *scene, int point)
{
    if (scene->paused && point == scene->trend.shown)
        return true;
    return scene_is_marked(scene) && scene->trend.points[point]->to_ns > scene->table->from_ns &&
           scene->trend.points[point]->from_ns < scene->table->to_ns;
}

/* Which of `count` points is drawn in a column of a plot. */
static int point_at(int x, int width, int count)
{
    return ((x + 1) * count - 1) / width;
}

static void click_time(struct ui *ui, int first, int count)
{
    const int point = first + point_at(ui->click_x, ui->click_width, count);

    if (point >= 0 && point < ui->scene.trend.count)
        scene_seek(&ui->scene, ui->scene.trend.points[point]->to_ns);
}

/* Shades the chosen points, and points at the ends of their run. */
static void mark_chosen(struct ui *ui, struct rect plot, int first, int count)
{
    const struct scene *const scene = &ui->scene;
    int start = plot.width, end = 0;

    for (int point = MAX(first, 0); point < MIN(first + count, scene->trend.count); point++) {
        if (point_is_chosen(scene, point)) {
            start = MIN(start, (point - first) * plot.width / count);
            end = howmany((point - first + 1) * plot.width, count);
        }
    }
    if (start >= end)
        return;
    canvas_shade(&ui->canvas, (struct rect){plot.x + start, plot.y, end - start, plot.height + 1},
                 ROLE_CURSOR);
    canvas_put(&ui->canvas, plot.x + end - 1, plot.y + plot.height, ROLE_KEY,
               ui->canvas.glyphs->pointer);
    if (scene_is_marked(scene) && start < end - 1)
        canvas_put(&ui->canvas, plot.x + start, plot.y + plot.height, ROLE_KEY,
                   ui->canvas.glyphs->pointer);
}

void draw_time_axis(struct ui *ui, struct rect plot, int first, int count)
{
    const struct trend *const trend = &ui->scene.trend;
    const struct rect line = {plot.x, plot.y + plot.height, plot.width, 1};

    ui_on_click(ui, (struct rect){plot.x, plot.y, plot.width, plot.height + 1}, click_time, first,
                count);
    if (ui->scene.paused || scene_is_marked(&ui->scene))
        mark_chosen(ui, plot, first, count);
    for (int end = plot.width; end > 0; end -= TIME_LABEL_PITCH) {
        const int point = first + point_at(end - 1, plot.width, count);

        if (point < 0 || point >= trend->count)
            continue;

        const char *const time = format_time(&ui->canvas, trend->points[point]->to_ns);
        const struct rect label = {line.x + end - (int)strlen(time), line.y, (int)strlen(time), 1};
        struct pen pen = pen_at(&ui->canvas, label, 0);

        if (label.x >= line.x && canvas_is_blank(&ui->canvas, label))
            pen_whole(&pen, ROLE_FAINT, time);
    }
}
