#include "plot.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "format.h"
#include "ui/model/update.h"

enum {
    TIME_LABEL_PITCH = 16,
    FEWEST_POINTS = 30,
};

static int first_in_sight(const struct trend *trend, int count)
{
    return MIN(trend->count - count, trend->shown);
}

struct plot plot_open(struct ui *ui, const struct shown_row *row, int places)
{
    const size_t stats = ui->shown.table->column_count;
    struct plot plot = {.row = row->index, .count = places, .scale = row->scale};
    double low = INFINITY, high = -INFINITY;

    ui->points_wanted = MAX(ui->points_wanted, places);
    while (plot.count / 2 >= MAX(ui->trend.count, FEWEST_POINTS)) /* A short past is spread out. */
        plot.count /= 2;
    plot.first = first_in_sight(&ui->trend, plot.count);
    trend_range(&ui->trend, plot.first, plot.count, plot.row, stats + STAT_MIN, &low, &high);
    trend_range(&ui->trend, plot.first, plot.count, plot.row, stats + STAT_MAX, &low, &high);
    if (low <= high && isfinite(high - low))
        plot.scale =
            ui->stretched ? scale_stretched(low, high) : scale_from_zero(low, high, row->unit);
    plot.heat_scale = plot.scale;
    return plot;
}

void draw_bar(struct canvas *canvas, struct rect rect, double fraction, enum role role)
{
    const int halves = (int)lround(2 * fraction * rect.width);

    for (int i = 0; i < rect.width; i++) {
        if (2 * i >= halves)
            canvas_put(canvas, rect.x + i, rect.y, ROLE_BORDER, canvas->glyphs->bar_track);
        else
            canvas_put(canvas, rect.x + i, rect.y, role,
                       2 * i + 1 < halves ? canvas->glyphs->bar : canvas->glyphs->half_bar);
    }
}

void draw_sparkline(struct ui *ui, struct rect rect, const struct plot *plot, const wchar_t *ramp,
                    size_t slot)
{
    for (int i = MAX(0, -plot->first); i < plot->count; i++) {
        const double value = trend_value(&ui->trend, plot->first + i, plot->row, slot);
        const int start = i * rect.width / plot->count, end = (i + 1) * rect.width / plot->count;

        if (!isnan(value))
            canvas_fill(&ui->canvas, (struct rect){rect.x + start, rect.y, end - start, 1},
                        role_of_heat(scale_fraction(plot->heat_scale, value)),
                        glyph_for(ramp, scale_fraction(plot->scale, value)));
    }
}

/* Returns the point that a plot of `count` points draws at `x`, or NULL if it does not exist. */
static const struct trend_point *point_at(const struct trend *trend, int x, int width, int count)
{
    return trend_at(trend, first_in_sight(trend, count) + ((x + 1) * count - 1) / width);
}

static void seek_to_click(struct ui *ui, int point_count)
{
    const struct trend_point *const point =
        point_at(&ui->trend, ui->click_x, ui->click_width, point_count);

    if (point)
        ui_seek(ui, point->to_ns);
}

/* Shades the marked range, or the point at which the view is paused, and points at its ends. */
static void shade_window(struct ui *ui, struct rect rect, const struct plot *plot)
{
    const struct table *const table = ui->shown.table;
    const wchar_t pointer = ui->canvas.glyphs->pointer;
    int start = rect.width, end = 0;

    for (int i = 0; i < plot->count; i++) {
        const struct trend_point *const point = trend_at(&ui->trend, plot->first + i);

        if (point && ((ui->playhead.paused && plot->first + i == ui->trend.shown) ||
                      (ui->selection.marked && point->to_ns > table->from_ns &&
                       point->from_ns < table->to_ns))) {
            start = MIN(start, i * rect.width / plot->count);
            end = howmany((i + 1) * rect.width, plot->count);
        }
    }
    if (start >= end)
        return;
    canvas_shade(&ui->canvas, (struct rect){rect.x + start, rect.y, end - start, rect.height + 1},
                 ROLE_CURSOR);
    canvas_put(&ui->canvas, rect.x + end - 1, rect.y + rect.height, ROLE_KEY, pointer);
    if (ui->selection.marked && start < end - 1)
        canvas_put(&ui->canvas, rect.x + start, rect.y + rect.height, ROLE_KEY, pointer);
}

void draw_time_axis(struct ui *ui, struct rect rect, const struct plot *plot)
{
    ui_on_click(ui, (struct rect){rect.x, rect.y, rect.width, rect.height + 1}, seek_to_click,
                plot->count);
    if (ui->playhead.paused || ui->selection.marked)
        shade_window(ui, rect, plot);
    for (int end = rect.width; end > 0; end -= TIME_LABEL_PITCH) {
        const struct trend_point *const point =
            point_at(&ui->trend, end - 1, rect.width, plot->count);
        const char *const time = point ? format_time(&ui->canvas, point->to_ns) : "";
        const int width = (int)strlen(time);
        const struct rect label = {rect.x + end - width, rect.y + rect.height, width, 1};
        struct pen pen = pen_at(&ui->canvas, label, 0);

        if (width <= end && canvas_is_blank(&ui->canvas, label))
            pen_whole(&pen, ROLE_FAINT, time);
    }
}
