/* One metric over time, in braille dots: a line for each chosen column, over the band of all. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "widgets.h"

enum {
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
    BRAILLE_BLANK = 0x2800,
    FEWEST_POINTS = 30,
    TICK_PITCH = 3,
    AXIS_WIDTH = NUMBER_WIDTH + 1,
    NARROWEST_PLOT = 8,
    NAMED_WIDTH = 50,
};

struct series {
    size_t slot, source; /* its values stand in another slot if they are shared */
    enum role role;
    char letter; /* drawn in place of dots outside UTF-8 */
};

struct plot_cell {
    uint8_t band, dots;
    uint8_t series;
};

struct plot {
    struct ui *ui;
    const struct field *field;
    struct rect rect;
    struct scale scale;
    int first, count; /* points */
    struct plot_cell *cells;
    struct series series[LINE_ROLES + 1];
    int series_count;
};

static void add_series(struct plot *plot, size_t slot, size_t source)
{
    const int index = plot->series_count++;

    plot->series[index] =
        (struct series){slot, source, (enum role)(ROLE_LINE + index), "*o+x#%"[index]};
}

/* The cursor's column, then the selected ones; with no selection, the average. */
static void choose_series(struct plot *plot)
{
    const struct scene *const scene = &plot->ui->scene;
    const size_t columns = scene->table->column_count;
    const size_t *const owners = scene_owners(scene, &plot->ui->canvas.arena, plot->field);
    const bool only_total =
        scene_cell(scene, plot->field, owners[scene->column])->absence == ABSENT_SHARED;

    add_series(plot, only_total ? columns + STAT_TOTAL : scene->column,
               only_total ? columns + STAT_TOTAL : owners[scene->column]);
    for (size_t i = 0; i < columns && plot->series_count < LINE_ROLES; i++)
        if (i != scene->column && scene_is_selected(scene, i))
            add_series(plot, i, owners[i]);
    if (plot->series_count == 1 && columns > 1 && !only_total)
        add_series(plot, columns + STAT_AVG, columns + STAT_AVG);
}

/* The height in dots from the top at a column of dots, between two points; -1 where absent. */
static int dot_line(const struct plot *plot, size_t slot, int x)
{
    const struct trend *const trend = &plot->ui->scene.trend;
    const double place = (double)((x + 1) * plot->count) / (plot->rect.width * DOTS_ACROSS) - 1;
    const int point = (int)ceil(place - 1e-9);
    const double value = trend_value(trend, plot->first + point, plot->field->row, slot);

    if (isnan(value))
        return -1;

    const double before = trend_value(trend, plot->first + point - 1, plot->field->row, slot);
    const double between = isnan(before) ? value : value + (before - value) * (point - place);

    return (int)lround((1 - scale_fraction(plot->scale, between)) *
                       (plot->rect.height * DOTS_DOWN - 1));
}

static struct plot_cell *cell_of_dot(const struct plot *plot, int x, int y, uint8_t *bit)
{
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};

    *bit = bits[y % DOTS_DOWN][x % DOTS_ACROSS];
    return &plot->cells[y / DOTS_DOWN * plot->rect.width + x / DOTS_ACROSS];
}

/* Every other dot, so that it differs from a line without colour. */
static void plot_band(const struct plot *plot)
{
    const size_t columns = plot->ui->scene.table->column_count;

    for (int x = 0; x < plot->rect.width * DOTS_ACROSS; x++) {
        const int top = dot_line(plot, columns + STAT_MAX, x);
        const int bottom = top < 0 ? top - 1 : dot_line(plot, columns + STAT_MIN, x);

        for (int y = top + ((top + x) & 1); y <= bottom; y += 2) {
            uint8_t bit;
            struct plot_cell *const cell = cell_of_dot(plot, x, y, &bit);

            cell->band |= bit;
        }
    }
}

static void plot_series(const struct plot *plot, int index)
{
    for (int x = 0, before = -1; x < plot->rect.width * DOTS_ACROSS; x++) {
        const int y = dot_line(plot, plot->series[index].source, x);
        const int from = before < 0 || before == y ? y : before + (y > before ? 1 : -1);

        for (int dot = MIN(from, y); y >= 0 && dot <= MAX(from, y); dot++) {
            uint8_t bit;
            struct plot_cell *const cell = cell_of_dot(plot, x, dot, &bit);

            cell->dots |= bit;
            cell->series = (uint8_t)index;
        }
        before = y;
    }
}

static void show_dots(const struct plot *plot)
{
    struct canvas *const canvas = &plot->ui->canvas;
    const bool braille = canvas->glyphs->unicode;
    const struct plot_cell *cell = plot->cells;

    for (int y = plot->rect.y; y < plot->rect.y + plot->rect.height; y++) {
        for (int x = plot->rect.x; x < plot->rect.x + plot->rect.width; x++, cell++) {
            const struct series *const series = &plot->series[cell->series];

            if (cell->dots)
                canvas_put(canvas, x, y, series->role,
                           braille ? BRAILLE_BLANK + cell->dots : series->letter);
            else if (cell->band)
                canvas_put(canvas, x, y, ROLE_BAND, braille ? BRAILLE_BLANK + cell->band : '.');
        }
    }
}

/* Ticks stand at the ends and at halves or quarters, each in the line where its value is drawn. */
static void draw_value_axis(const struct plot *plot, struct rect axis)
{
    struct canvas *const canvas = &plot->ui->canvas;
    const int steps = axis.height > 4 * TICK_PITCH ? 4 : axis.height > 4 ? 2 : 1;

    for (int line = 0, step = 0; line < axis.height && axis.width; line++) {
        const int tick_line =
            (int)lround((double)(step * (axis.height * DOTS_DOWN - 1)) / steps) / DOTS_DOWN;
        const double value = plot->scale.high - (plot->scale.high - plot->scale.low) * step / steps;
        struct pen pen = pen_at(canvas, axis, line);

        canvas_put(canvas, --pen.end, pen.y, ROLE_BORDER,
                   canvas->glyphs->frame[line == tick_line ? FRAME_TICK : FRAME_DOWN]);
        if (line == tick_line) {
            pen_right(&pen, ROLE_FAINT, figure_of_value(canvas, value, plot->scale));
            step++;
        }
    }
}

static const char *short_name(struct ui *ui, size_t slot)
{
    const struct table *const table = ui->scene.table;

    return slot < table->column_count ? table->columns[slot].name : slot_title(ui, slot);
}

/* Each line's name stands where it ends, or in the nearest line that is free. */
static void draw_names(const struct plot *plot, struct rect margin)
{
    bool *const taken = ARENA_NEW(&plot->ui->canvas.arena, bool, (size_t)margin.height);

    for (const struct series *series = plot->series; series < plot->series + plot->series_count;
         series++) {
        const int end = dot_line(plot, series->source, plot->rect.width * DOTS_ACROSS - 1);

        for (int attempt = 0; end >= 0 && attempt < 2 * margin.height; attempt++) {
            const int line = end / DOTS_DOWN + (attempt % 2 ? -(attempt + 1) / 2 : attempt / 2);
            struct pen pen = pen_at(&plot->ui->canvas, margin, line);

            if (!pen_room(&pen) || taken[line])
                continue;
            taken[line] = true;
            pen_skip(&pen, 1);
            pen_whole(&pen, series->role, short_name(plot->ui, series->slot));
            break;
        }
    }
}

static void draw_legend(const struct plot *plot, struct panel *panel)
{
    struct ui *const ui = plot->ui;
    const struct field *const field = plot->field;
    const bool braille = ui->canvas.glyphs->unicode;

    border_text(
        &panel->top, field == scene_field(&ui->scene) ? ROLE_TITLE : ROLE_HEADING,
        canvas_printf(&ui->canvas, *field->unit ? "%s [%s]" : "%s%s", field->title, field->unit));
    for (const struct series *series = plot->series; series < plot->series + plot->series_count;
         series++) {
        const double value =
            trend_value(&ui->scene.trend, ui->scene.trend.shown, field->row, series->source);
        const char *const text =
            canvas_printf(&ui->canvas, "%.*s %s: %s", braille ? 3 : 1,
                          braille ? "⠒" : &series->letter, slot_title(ui, series->slot),
                          isnan(value) ? "-" : figure_of_value(&ui->canvas, value, plot->scale));

        if (canvas_text_width(&ui->canvas, text) + 3 > pen_room(&panel->top))
            break;
        border_text(&panel->top, series->role, text);
    }
    border_text_right(&panel->top, ROLE_FAINT, braille ? "⢕ Min to Max" : ". Min to Max");
}

void chart_draw(struct ui *ui, struct panel *panel, const struct field *field)
{
    const struct trend *const trend = &ui->scene.trend;
    struct plot plot = {.ui = ui, .field = field, .rect = panel->inside};
    const bool has_time_axis = rect_take_bottom(&plot.rect, plot.rect.height > 2).height;
    const struct rect axis =
        rect_take_left(&plot.rect, plot.rect.width >= AXIS_WIDTH + NARROWEST_PLOT ? AXIS_WIDTH : 0);
    const struct rect names =
        rect_take_right(&plot.rect, plot.rect.width >= NAMED_WIDTH ? label_width(ui) : 0);
    const int dots = plot.rect.width * DOTS_ACROSS;

    if (rect_is_empty(plot.rect))
        return;
    ui->points_wanted = MAX(ui->points_wanted, dots);
    /* A short past is spread out, until there is a point for each dot. */
    plot.count = dots / clamp(dots / MAX(trend->count, FEWEST_POINTS), 1, dots);
    plot.first = trend_first_in_sight(trend, plot.count);
    plot.scale = trend_scale(ui, field, plot.first, plot.count);
    plot.cells = ARENA_NEW(&ui->canvas.arena, struct plot_cell,
                           (size_t)plot.rect.width * (size_t)plot.rect.height);
    choose_series(&plot);
    plot_band(&plot);
    for (int i = plot.series_count - 1; i >= 0; i--)
        plot_series(&plot, i);
    show_dots(&plot);
    draw_value_axis(&plot, axis);
    draw_names(&plot, names);
    if (has_time_axis)
        draw_time_axis(ui, plot.rect, plot.first, plot.count);
    draw_legend(&plot, panel);
}
