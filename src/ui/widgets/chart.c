#include "chart.h"

#include <math.h>
#include <sys/param.h>

#include "describe.h"
#include "format.h"
#include "labels.h"
#include "layout.h"
#include "plot.h"

enum {
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
    BRAILLE_BLANK = 0x2800,
    BAND = -1,
    BAND_PATTERN = 0x95, /* every other dot, so that the band differs from a line without colour */

    TICK_PITCH = 3,
    AXIS_WIDTH = NUMBER_WIDTH + 1,
    NARROWEST_PLOT = 8,
    NAMED_WIDTH = 50, /* a plot this wide has the names of its lines beside it */
};

/* Without UTF-8, each series is drawn with its letter in place of dots. */
static const char *const letters[LINE_ROLES] = {"*", "o", "+", "x", "#", "%"};

struct chart_series {
    size_t slot, owner; /* the owner is the slot that holds the values */
};

struct chart_cell {
    uint8_t band, dots, series;
};

struct chart {
    struct ui *ui;
    struct rect rect;
    struct plot plot;
    struct chart_cell *cells;
    struct chart_series series[LINE_ROLES];
    int series_count;
};

static void add_series(struct chart *chart, size_t slot, size_t owner)
{
    chart->series[chart->series_count++] = (struct chart_series){slot, owner};
}

/* Chooses the cursor's column and the selected columns. With none selected, it adds the average. */
static void choose_series(struct chart *chart, const struct shown_row *row)
{
    struct ui *const ui = chart->ui;
    const size_t columns = ui->shown.table->column_count, cursor = ui->shown.cursor_column;
    const size_t *const owners = shown_owners(&ui->shown, &ui->canvas.arena, row);
    const bool only_total = row->values->cells[owners[cursor]].absence == ABSENT_SHARED;

    if (only_total)
        add_series(chart, columns + STAT_TOTAL, columns + STAT_TOTAL);
    else
        add_series(chart, cursor, owners[cursor]);
    for (size_t i = 0; i < columns && chart->series_count < LINE_ROLES; i++)
        if (i != cursor && ui_column_is_selected(ui, i))
            add_series(chart, i, owners[i]);
    if (chart->series_count == 1 && columns > 1 && !only_total)
        add_series(chart, columns + STAT_AVG, columns + STAT_AVG);
}

/* Returns how many dots from the top a value of the trend is drawn, or -1 if it is absent. */
static int dot_of(const struct chart *chart, int point, size_t slot)
{
    const double value = trend_value(&chart->ui->trend, point, chart->plot.row, slot);
    const int lowest = chart->rect.height * DOTS_DOWN - 1;

    return isnan(value) ? -1 : (int)((1 - scale_fraction(chart->plot.scale, value)) * lowest + 0.5);
}

/* Returns a slot's dot in each column of dots, on straight lines between the slot's points. */
static const int *trace_dots(const struct chart *chart, size_t slot)
{
    const int width = chart->rect.width * DOTS_ACROSS;
    int *const dots = ARENA_NEW(&chart->ui->canvas.arena, int, (size_t)width);

    for (int i = 0, x = 0, before = -1; i < chart->plot.count; i++) {
        const int dot = dot_of(chart, chart->plot.first + i, slot);
        const int start = x, end = (i + 1) * width / chart->plot.count;
        const bool slopes = dot >= 0 && before >= 0 && dot != before;

        for (; x < end; x++)
            dots[x] = slopes ? dot + (before - dot) * (end - 1 - x) / (end - start) : dot;
        before = dot;
    }
    return dots;
}

/* Returns the bits of a braille cell for the dots from `top` to `bottom`, which may lie outside. */
static uint8_t dot_bits(int x, int top, int bottom)
{
    static const uint8_t above[DOTS_ACROSS][DOTS_DOWN + 1] = {{0, 0x01, 0x03, 0x07, 0x47},
                                                              {0, 0x08, 0x18, 0x38, 0xb8}};

    return above[x % DOTS_ACROSS][MIN(bottom + 1, DOTS_DOWN)] &
           (uint8_t)~above[x % DOTS_ACROSS][MAX(top, 0)];
}

/* Sets a vertical run of dots, for a series or for BAND. */
static inline void stroke(const struct chart *chart, int x, int top, int bottom, int series)
{
    for (int line = top / DOTS_DOWN; line <= bottom / DOTS_DOWN; line++) {
        struct chart_cell *const cell = &chart->cells[line * chart->rect.width + x / DOTS_ACROSS];
        const uint8_t bits = dot_bits(x, top - line * DOTS_DOWN, bottom - line * DOTS_DOWN);

        if (series == BAND) {
            cell->band = (uint8_t)(cell->band | (bits & BAND_PATTERN));
        } else {
            cell->dots |= bits;
            cell->series = (uint8_t)series;
        }
    }
}

static void stroke_band(const struct chart *chart)
{
    const size_t columns = chart->ui->shown.table->column_count;
    const int *const tops = trace_dots(chart, columns + STAT_MAX);
    const int *const bottoms = trace_dots(chart, columns + STAT_MIN);

    for (int x = 0; x < chart->rect.width * DOTS_ACROSS; x++)
        if (tops[x] >= 0 && bottoms[x] >= tops[x])
            stroke(chart, x, tops[x], bottoms[x], BAND);
}

static void stroke_series(const struct chart *chart, int index)
{
    const int *const dots = trace_dots(chart, chart->series[index].owner);

    for (int x = 0, before = -1; x < chart->rect.width * DOTS_ACROSS; before = dots[x++]) {
        const int from = before < 0 ? dots[x] : before + (dots[x] > before) - (dots[x] < before);

        if (dots[x] >= 0)
            stroke(chart, x, MIN(from, dots[x]), MAX(from, dots[x]), index);
    }
}

static void draw_dots(const struct chart *chart)
{
    struct canvas *const canvas = &chart->ui->canvas;
    const bool braille = canvas->glyphs->unicode;
    const struct chart_cell *cell = chart->cells;

    for (int y = chart->rect.y; y < chart->rect.y + chart->rect.height; y++) {
        for (int x = chart->rect.x; x < chart->rect.x + chart->rect.width; x++, cell++) {
            if (cell->dots)
                canvas_put(canvas, x, y, ROLE_LINE + cell->series,
                           braille ? BRAILLE_BLANK + cell->dots : *letters[cell->series]);
            else if (cell->band)
                canvas_put(canvas, x, y, ROLE_BAND, braille ? BRAILLE_BLANK + cell->band : '.');
        }
    }
}

/* Ticks stand at the ends and at halves or quarters, each in the line where its value is drawn. */
static void draw_value_axis(struct canvas *canvas, struct rect axis, struct scale scale)
{
    const int steps = axis.height > 4 * TICK_PITCH ? 4 : axis.height > 4 ? 2 : 1;

    for (int line = 0, step = 0; line < axis.height && axis.width; line++) {
        const int tick_line =
            (int)lround((double)(step * (axis.height * DOTS_DOWN - 1)) / steps) / DOTS_DOWN;
        const double value = scale.high - (scale.high - scale.low) * step / steps;
        struct pen pen = pen_at(canvas, axis, line);

        canvas_put(canvas, --pen.end, pen.y, ROLE_BORDER,
                   canvas->glyphs->frame[line == tick_line ? FRAME_TICK : FRAME_DOWN]);
        if (line == tick_line) {
            pen_right(&pen, ROLE_FAINT, format_value(canvas, value, scale));
            step++;
        }
    }
}

/* Writes the name of each series in the line where the series ends, or in the nearest free line. */
static void draw_names(const struct chart *chart, struct rect margin)
{
    struct ui *const ui = chart->ui;
    const struct table *const table = ui->shown.table;
    const int last = MIN(chart->plot.first + chart->plot.count, ui->trend.count) - 1;
    bool *const taken = ARENA_NEW(&ui->canvas.arena, bool, (size_t)margin.height);

    for (int i = 0; i < chart->series_count; i++) {
        const size_t slot = chart->series[i].slot;
        const int end = dot_of(chart, last, chart->series[i].owner);

        for (int attempt = 0; end >= 0 && attempt < 2 * margin.height; attempt++) {
            const int line = end / DOTS_DOWN + (attempt % 2 ? -(attempt + 1) / 2 : attempt / 2);
            struct pen pen = pen_at(&ui->canvas, margin, line);

            if (!pen_room(&pen) || taken[line])
                continue;
            taken[line] = true;
            pen_skip(&pen, 1);
            pen_whole(&pen, (enum role)(ROLE_LINE + i),
                      slot < table->column_count ? table->columns[slot].name
                                                 : slot_title(ui, slot));
            break;
        }
    }
}

static void draw_legend(const struct chart *chart, struct pen *pen, const struct shown_row *row)
{
    struct ui *const ui = chart->ui;
    const bool braille = ui->canvas.glyphs->unicode;

    border_text(pen, row == shown_cursor_row(&ui->shown) ? ROLE_TITLE : ROLE_HEADING,
                canvas_printf(&ui->canvas, *row->unit ? "%s [%s]" : "%s%s", row->title, row->unit));
    for (int i = 0; i < chart->series_count; i++) {
        const struct chart_series *const series = &chart->series[i];
        const double value = trend_value(&ui->trend, ui->trend.shown, row->index, series->owner);
        const char *const text = canvas_printf(
            &ui->canvas, "%s %s: %s", braille ? "⠒" : letters[i], slot_title(ui, series->slot),
            isnan(value) ? "-" : format_value(&ui->canvas, value, chart->plot.scale));

        if (canvas_text_width(&ui->canvas, text) + 3 > pen_room(pen))
            break;
        border_text(pen, (enum role)(ROLE_LINE + i), text);
    }
    border_text_right(pen, ROLE_FAINT, braille ? "⢕ Min to Max" : ". Min to Max");
}

void chart_draw(struct ui *ui, struct panel *panel, const struct shown_row *row)
{
    struct rect rect = panel->inside;
    const bool has_time_axis = rect_take_bottom(&rect, rect.height > 2).height;
    const struct rect axis =
        rect_take_left(&rect, rect.width >= AXIS_WIDTH + NARROWEST_PLOT ? AXIS_WIDTH : 0);
    const struct rect names =
        rect_take_right(&rect, rect.width >= NAMED_WIDTH ? label_width(ui) : 0);

    if (rect_is_empty(rect))
        return;

    struct chart chart = {ui, rect, .plot = plot_open(ui, row, rect.width * DOTS_ACROSS)};

    chart.cells =
        ARENA_NEW(&ui->canvas.arena, struct chart_cell, (size_t)rect.width * (size_t)rect.height);
    choose_series(&chart, row);
    stroke_band(&chart);
    for (int i = chart.series_count - 1; i >= 0; i--)
        stroke_series(&chart, i);
    draw_dots(&chart);
    draw_value_axis(&ui->canvas, axis, chart.plot.scale);
    draw_names(&chart, names);
    if (has_time_axis)
        draw_time_axis(ui, rect, &chart.plot);
    draw_legend(&chart, &panel->top, row);
}
