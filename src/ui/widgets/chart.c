/* One metric over time, in braille dots: a line for each chosen column, over the band of all. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "widgets.h"

enum {
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
    BRAILLE_BLANK = 0x2800,
    BAND = -1,
    BAND_PATTERN = 0x95, /* every other dot, so that it differs from a line without colour */

    TICK_PITCH = 3,
    AXIS_WIDTH = NUMBER_WIDTH + 1,
    NARROWEST_PLOT = 8,
    NAMED_WIDTH = 50,
};

struct chart_series {
    size_t slot, source; /* its values stand in another slot if they are shared */
    enum role role;
    char letter; /* drawn in place of dots outside UTF-8 */
};

struct chart_cell {
    uint8_t band, dots;
    uint8_t series;
};

struct chart {
    struct ui *ui;
    const struct shown_row *field;
    struct rect rect;
    struct scale scale;
    int first, count; /* points */
    struct chart_cell *cells;
    struct chart_series series[LINE_ROLES + 1];
    int series_count;
};

static void add_series(struct chart *plot, size_t slot, size_t source)
{
    const int index = plot->series_count++;

    plot->series[index] =
        (struct chart_series){slot, source, (enum role)(ROLE_LINE + index), "*o+x#%"[index]};
}

/* The cursor's column, then the selected ones; with no selection, the average. */
static void choose_series(struct chart *plot)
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

/* Counted from the top; -1 for an absent value. */
static int dot_of_value(const struct chart *plot, double value)
{
    return isnan(value) ? -1
                        : (int)((1 - scale_fraction(plot->scale, value)) *
                                    (plot->rect.height * DOTS_DOWN - 1) +
                                0.5);
}

/* A slot's dot in each column of dots, on straight lines between its points. */
static const int *trace_dots(const struct chart *plot, size_t slot)
{
    const struct trend *const trend = &plot->ui->scene.trend;
    const int width = plot->rect.width * DOTS_ACROSS;
    int *const dots = ARENA_NEW(&plot->ui->canvas.arena, int, (size_t)width);

    for (int point = 0, x = 0, before = -1; point < plot->count; point++) {
        const int dot =
            dot_of_value(plot, trend_value(trend, plot->first + point, plot->field->row, slot));
        const int start = x, end = (point + 1) * width / plot->count;
        const bool slopes = dot >= 0 && before >= 0 && dot != before;

        for (; x < end; x++)
            dots[x] = slopes ? dot + (before - dot) * (end - 1 - x) / (end - start) : dot;
        before = dot;
    }
    return dots;
}

/* The bits of a braille cell for its dots from `top` to `bottom`, which may lie outside it. */
static uint8_t dot_bits(int x, int top, int bottom)
{
    static const uint8_t above[DOTS_ACROSS][DOTS_DOWN + 1] = {{0, 0x01, 0x03, 0x07, 0x47},
                                                              {0, 0x08, 0x18, 0x38, 0xb8}};

    return above[x % DOTS_ACROSS][MIN(bottom + 1, DOTS_DOWN)] &
           (uint8_t)~above[x % DOTS_ACROSS][MAX(top, 0)];
}

/* A stroke down one column of dots: of a series, or of the band for BAND. */
static inline void stroke(const struct chart *plot, int x, int top, int bottom, int series)
{
    for (int line = top / DOTS_DOWN; line <= bottom / DOTS_DOWN; line++) {
        struct chart_cell *const cell = &plot->cells[line * plot->rect.width + x / DOTS_ACROSS];
        const uint8_t bits = dot_bits(x, top - line * DOTS_DOWN, bottom - line * DOTS_DOWN);

        if (series == BAND) {
            cell->band = (uint8_t)(cell->band | (bits & BAND_PATTERN));
        } else {
            cell->dots |= bits;
            cell->series = (uint8_t)series;
        }
    }
}

static void plot_band(const struct chart *plot)
{
    const size_t columns = plot->ui->scene.table->column_count;
    const int *const tops = trace_dots(plot, columns + STAT_MAX);
    const int *const bottoms = trace_dots(plot, columns + STAT_MIN);

    for (int x = 0; x < plot->rect.width * DOTS_ACROSS; x++)
        if (tops[x] >= 0 && bottoms[x] >= tops[x])
            stroke(plot, x, tops[x], bottoms[x], BAND);
}

static void plot_series(const struct chart *plot, int index)
{
    const int *const dots = trace_dots(plot, plot->series[index].source);

    for (int x = 0, before = -1; x < plot->rect.width * DOTS_ACROSS; before = dots[x++]) {
        const int from = before < 0 ? dots[x] : before + (dots[x] > before) - (dots[x] < before);

        if (dots[x] >= 0)
            stroke(plot, x, MIN(from, dots[x]), MAX(from, dots[x]), index);
    }
}

static void show_dots(const struct chart *plot)
{
    struct canvas *const canvas = &plot->ui->canvas;
    const bool braille = canvas->glyphs->unicode;
    const struct chart_cell *cell = plot->cells;

    for (int y = plot->rect.y; y < plot->rect.y + plot->rect.height; y++) {
        for (int x = plot->rect.x; x < plot->rect.x + plot->rect.width; x++, cell++) {
            const struct chart_series *const series = &plot->series[cell->series];

            if (cell->dots)
                canvas_put(canvas, x, y, series->role,
                           braille ? BRAILLE_BLANK + cell->dots : series->letter);
            else if (cell->band)
                canvas_put(canvas, x, y, ROLE_BAND, braille ? BRAILLE_BLANK + cell->band : '.');
        }
    }
}

/* Ticks stand at the ends and at halves or quarters, each in the line where its value is drawn. */
static void draw_value_axis(const struct chart *plot, struct rect axis)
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
            pen_right(&pen, ROLE_FAINT, format_value(canvas, value, plot->scale));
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
static void draw_names(const struct chart *plot, struct rect margin)
{
    const struct trend *const trend = &plot->ui->scene.trend;
    const int last = MIN(plot->first + plot->count, trend->count) - 1;
    bool *const taken = ARENA_NEW(&plot->ui->canvas.arena, bool, (size_t)margin.height);

    for (const struct chart_series *series = plot->series;
         series < plot->series + plot->series_count; series++) {
        const int end =
            dot_of_value(plot, trend_value(trend, last, plot->field->row, series->source));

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

static void draw_legend(const struct chart *plot, struct panel *panel)
{
    struct ui *const ui = plot->ui;
    const struct shown_row *const field = plot->field;
    const bool braille = ui->canvas.glyphs->unicode;

    border_text(
        &panel->top, field == scene_field(&ui->scene) ? ROLE_TITLE : ROLE_HEADING,
        canvas_printf(&ui->canvas, *field->unit ? "%s [%s]" : "%s%s", field->title, field->unit));
    for (const struct chart_series *series = plot->series;
         series < plot->series + plot->series_count; series++) {
        const double value =
            trend_value(&ui->scene.trend, ui->scene.trend.shown, field->row, series->source);
        const char *const text =
            canvas_printf(&ui->canvas, "%.*s %s: %s", braille ? 3 : 1,
                          braille ? "⠒" : &series->letter, slot_title(ui, series->slot),
                          isnan(value) ? "-" : format_value(&ui->canvas, value, plot->scale));

        if (canvas_text_width(&ui->canvas, text) + 3 > pen_room(&panel->top))
            break;
        border_text(&panel->top, series->role, text);
    }
    border_text_right(&panel->top, ROLE_FAINT, braille ? "⢕ Min to Max" : ". Min to Max");
}

void chart_draw(struct ui *ui, struct panel *panel, const struct shown_row *field)
{
    const struct trend *const trend = &ui->scene.trend;
    struct chart plot = {.ui = ui, .field = field, .rect = panel->inside};
    const bool has_time_axis = rect_take_bottom(&plot.rect, plot.rect.height > 2).height;
    const struct rect axis =
        rect_take_left(&plot.rect, plot.rect.width >= AXIS_WIDTH + NARROWEST_PLOT ? AXIS_WIDTH : 0);
    const struct rect names =
        rect_take_right(&plot.rect, plot.rect.width >= NAMED_WIDTH ? label_width(ui) : 0);
    const int dots = plot.rect.width * DOTS_ACROSS;

    if (rect_is_empty(plot.rect))
        return;
    plot.count = points_to_show(ui, dots);
    plot.first = trend_first_in_sight(trend, plot.count);
    plot.scale = trend_scale(ui, field, plot.first, plot.count);
    plot.cells = ARENA_NEW(&ui->canvas.arena, struct chart_cell,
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
