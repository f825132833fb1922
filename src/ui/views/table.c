/* The table view. Upright, it has a line for each of the table's columns and a field for each shown
 * row. Transposed, it has a line for each row, as LIKWID's tables do. */
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "dump.h"
#include "ui/model/breakdown/who.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/fields.h"
#include "ui/widgets/labels.h"
#include "ui/widgets/plot.h"
#include "view.h"

enum {
    WHO_GAP = 2,
    SHORT_SPARK = 10,
    NARROWEST_WHO = 14,
    WIDEST_WHO = 29,
    WHO_WITH_SHARE = 24, /* from this width on, the thread has its share beside it */
    WIDEST_ROW_LABEL = 44,
};

static const char *sort_mark(struct ui *ui, const struct shown_row *row)
{
    if (ui->selection.sort == SORT_NONE || ui->selection.sort_row != row->index)
        return "";
    return ui->selection.sort == SORT_ASCENDING ? ui->canvas.glyphs->ascending
                                                : ui->canvas.glyphs->descending;
}

/* Returns the row that the sparklines show: the sorted row, or else the cursor's. */
static const struct shown_row *sparkline_row(struct ui *ui)
{
    for (size_t i = 0; i < ui->shown.row_count; i++)
        if (*sort_mark(ui, &ui->shown.rows[i]))
            return &ui->shown.rows[i];
    return shown_cursor_row(&ui->shown);
}

/* Titles are shortened only to make room for the threads. */
static struct headings choose_headings(struct ui *ui, int width)
{
    const int room =
        width - label_width(ui) - WHO_GAP - MAX(NARROWEST_WHO, MIN(width / 5, WIDEST_WHO));

    return headings_choose(ui, &ui->shown, ui_why_no_keys(ui, BY_THREAD) ? INT_MAX : room, false);
}

/* Beyond its least width, the thread's name takes what the fields and a short sparkline leave. */
static int who_width(const struct ui *ui, int width, const struct headings *headings)
{
    const int spare = width - label_width(ui) - headings->total_width - WHO_GAP;

    if (ui_why_no_keys(ui, BY_THREAD))
        return 0;
    return clamp(spare - SHORT_SPARK, clamp(spare, NARROWEST_WHO, WHO_WITH_SHARE), WIDEST_WHO);
}

static struct grid_request request_upright(struct ui *ui, int width,
                                           const struct headings *headings)
{
    return (struct grid_request){
        .label_width = clamp(width - 1 - NUMBER_WIDTH, MIN(width, 4), label_width(ui)),
        .heading_lines = TITLE_LINES + 1,
        .line_count = (int)ui->shown.table->column_count,
        .frozen_lines = STAT_COUNT,
        .field_count = (int)ui->shown.row_count,
        .field_widths = headings->widths,
        .bars = true,
        .lines_come_first = !rect_is_empty(ui->layout.keys),
        .note_width = who_width(ui, width, headings),
        .cursor_line = shown_cursor_rank(&ui->shown),
        .cursor_field = (int)ui->shown.cursor_row,
    };
}

static struct grid_request request_transposed(struct ui *ui, int width)
{
    const size_t count = ui->shown.table->column_count;
    const int column_width = MAX(NUMBER_WIDTH, label_width(ui));
    int *const widths = ARENA_NEW(&ui->canvas.arena, int, count + STAT_COUNT);
    int titles = 0;

    for (size_t i = 0; i < count + STAT_COUNT; i++)
        widths[i] = i < count ? column_width : NUMBER_WIDTH;
    for (size_t i = 0; i < ui->shown.row_count; i++)
        titles = MAX(titles, 2 + canvas_text_width(&ui->canvas, row_title(ui, &ui->shown.rows[i])));
    return (struct grid_request){
        .label_width = MIN(MIN(titles, WIDEST_ROW_LABEL), width * 2 / 5),
        .heading_lines = 1,
        .line_count = (int)ui->shown.row_count,
        .field_count = (int)count,
        .frozen_fields = STAT_COUNT,
        .field_widths = widths,
        .cursor_line = (int)ui->shown.cursor_row,
        .cursor_field = shown_cursor_rank(&ui->shown),
    };
}

/* Returns the slot at a place in the sorted order, in which the stats follow the columns. */
static size_t slot_at(const struct ui *ui, int rank)
{
    return (size_t)rank < ui->shown.table->column_count ? ui->shown.order[rank] : (size_t)rank;
}

static void draw_cell(struct ui *ui, const struct grid_field *field, int y, int row_index,
                      size_t slot)
{
    const struct shown_row *const row = &ui->shown.rows[row_index];
    const size_t columns = ui->shown.table->column_count;

    draw_field(ui, field, y, row, slot,
               slot == ui->shown.cursor_column && row == shown_cursor_row(&ui->shown));
    cursor_on_click(ui, (struct rect){field->x, y, field->width, 1},
                    slot < columns ? (int)slot : -1, row_index, NULL);
}

/* Draws the sparkline of a slot. The Total may be a sum, and then needs a scale of its own. */
static void draw_history(struct ui *ui, struct rect rect, const struct shown_row *row,
                         struct plot plot, size_t slot)
{
    double low = plot.scale.low, high = plot.scale.high;

    if (!ui->stretched)
        plot.heat_scale.high = fmax(high, row->heat_scale.high);
    if (slot == ui->shown.table->column_count + STAT_TOTAL)
        trend_range(&ui->trend, plot.first, plot.count, plot.row, slot, &low, &high);
    if (low < plot.scale.low || high > plot.scale.high)
        plot.scale = plot.heat_scale = scale_from_zero(low, high, row->unit);
    draw_sparkline(ui, rect, &plot, ui->canvas.glyphs->levels, slot);
}

/* Names the thread that used a column's CPUs most. */
static void draw_who(struct ui *ui, struct rect rect, const struct who_leaders *leaders,
                     size_t column)
{
    const struct who_share top = who_top(&leaders[column]), *const who = &top;
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (!who->name)
        return;
    if (rect.width >= WHO_WITH_SHARE)
        pen_whole(&pen, ROLE_FAINT, canvas_printf(&ui->canvas, "%5s ", share_text(ui, who)));
    else if (who->is_estimate)
        pen_whole(&pen, ROLE_FAINT, "~");
    draw_key_name(&pen, who->share < 0.1 || who->is_other ? ROLE_FAINT : ROLE_TEXT, who->name);
    cursor_on_click(ui, rect, (int)column, -1, NULL);
}

static void draw_upright(struct ui *ui, const struct grid_layout *grid,
                         const struct headings *headings)
{
    const struct grid_field *const end = grid->fields + grid->field_count;
    const struct shown_row *const plotted = sparkline_row(ui);
    const struct plot plot = plot_open(ui, plotted, grid->spark_width);
    const int spark_width = schema_has_time(ui->shown.table->schema) ? grid->spark_width : 0;
    const struct rect top = grid->headings;
    const struct rect spark_top = {grid->spark_x, top.y, spark_width, top.height};
    const int title_line = MAX(0, top.height - 2);
    const struct who_leaders *const leaders =
        grid->note_width ? who_leads(ui, who_threads(ui)) : NULL;
    struct pen pen =
        pen_at(&ui->canvas, (struct rect){top.x, top.y, grid->label_width, top.height}, title_line);

    pen_skip(&pen, 1);
    pen_whole(&pen, ROLE_HEADING, ui->selection.by == BY_CPU ? "CPU" : by_names[ui->selection.by]);
    for (const struct grid_field *at = grid->fields; at < end && top.height; at++) {
        const struct shown_row *const row = &ui->shown.rows[at->index];
        const struct rect rect = {at->x, top.y, at->width, top.height};

        cursor_on_click(ui, rect, -1, at->index, cursor_sort);
        draw_heading(ui, rect, headings, row, sort_mark(ui, row),
                     row == shown_cursor_row(&ui->shown));
    }
    pen = pen_at(&ui->canvas, (struct rect){grid->note_x, top.y, grid->note_width, top.height},
                 title_line);
    pen_text(&pen, ROLE_HEADING, "Top thread");
    draw_right(&ui->canvas, spark_top, title_line, ROLE_HEADING, plotted->title);
    draw_right(&ui->canvas, spark_top, title_line + 1, ROLE_FAINT, "history");
    for (int i = 0; i < grid->body.height + grid->frozen.height; i++) {
        const int stat = i - grid->body.height;
        const int y = stat >= 0 ? grid->frozen.y + stat : grid->body.y + i;
        const size_t slot = stat >= 0 ? ui->shown.table->column_count + (size_t)stat
                                      : ui->shown.order[grid->first_line + i];

        if (slot == ui->shown.cursor_column)
            canvas_shade(&ui->canvas, (struct rect){top.x, y, top.width, 1}, ROLE_CURSOR);
        draw_label(ui, (struct rect){top.x, y, grid->label_width, 1}, slot);
        for (const struct grid_field *at = grid->fields; at < end; at++)
            draw_cell(ui, at, y, at->index, slot);
        if (leaders && stat < 0)
            draw_who(ui, (struct rect){grid->note_x, y, grid->note_width, 1}, leaders, slot);
        draw_history(ui, (struct rect){grid->spark_x, y, spark_width, 1}, plotted, plot, slot);
    }
    canvas_fill(&ui->canvas, grid->rule, ROLE_BORDER, ui->canvas.glyphs->frame[FRAME_ACROSS]);
}

static void draw_slot_heading(struct ui *ui, struct rect rect, size_t slot)
{
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (slot >= ui->shown.table->column_count) {
        pen_right(&pen, ROLE_HEADING, slot_title(ui, slot));
        return;
    }

    const bool selected = ui_column_is_selected(ui, slot);
    const enum role role = slot == ui->shown.cursor_column ? ROLE_TITLE : ROLE_HEADING;

    if (*column_type(ui, slot))
        pen_right(&pen, ROLE_FAINT, canvas_printf(&ui->canvas, " %s", column_type(ui, slot)));
    pen_right(&pen, selected ? ROLE_SELECTED : role, ui->shown.table->columns[slot].name);
    pen_right(&pen, ROLE_SELECTED, selected ? ui->canvas.glyphs->selected : "");
    cursor_on_click(ui, rect, (int)slot, -1, cursor_select);
}

static void draw_transposed(struct ui *ui, const struct grid_layout *grid)
{
    const struct grid_field *const end = grid->fields + grid->field_count;
    const struct rect top = grid->headings;
    struct pen pen =
        pen_at(&ui->canvas, (struct rect){top.x, top.y, grid->label_width, top.height}, 0);

    pen_right(&pen, ROLE_FAINT, ui->selection.by == BY_CPU ? "CPU" : "");
    for (const struct grid_field *at = grid->fields; at < end; at++)
        draw_slot_heading(ui, (struct rect){at->x, top.y, at->width, top.height},
                          slot_at(ui, at->index));
    for (int i = 0; i < grid->body.height; i++) {
        const int index = grid->first_line + i, y = grid->body.y + i;
        const struct shown_row *const row = &ui->shown.rows[index];
        const struct rect label = {top.x, y, grid->label_width, 1};
        const bool at_cursor = row == shown_cursor_row(&ui->shown);

        if (at_cursor)
            canvas_shade(&ui->canvas, (struct rect){top.x, y, top.width, 1}, ROLE_CURSOR);
        pen = pen_at(&ui->canvas, label, 0);
        pen_whole(&pen, ROLE_KEY, at_cursor ? ui->canvas.glyphs->cursor : " ");
        pen_right(&pen, ROLE_KEY, sort_mark(ui, row));
        pen_text(&pen, at_cursor ? ROLE_TITLE : ROLE_HEADING, row_title(ui, row));
        cursor_on_click(ui, label, -1, index, cursor_sort);
        for (const struct grid_field *at = grid->fields; at < end; at++)
            draw_cell(ui, at, y, index, slot_at(ui, at->index));
    }
    if (grid->field_count > grid->scrolling_fields)
        canvas_fill(&ui->canvas,
                    (struct rect){grid->fields[grid->scrolling_fields].x - 1, top.y, 1,
                                  top.height + grid->body.height},
                    ROLE_BORDER, ui->canvas.glyphs->frame[FRAME_DOWN]);
}

static struct grid_request arrange(struct ui *ui, struct rect area, struct grid_layout *grid,
                                   struct headings *headings)
{
    *headings = choose_headings(ui, area.width);

    struct grid_request request = ui->transposed ? request_transposed(ui, area.width)
                                                 : request_upright(ui, area.width, headings);

    request.first_line = ui->first_line;
    request.first_field = ui->first_field;
    layout_grid(area, &request, grid);
    if (!ui->transposed && headings_fit_one_line(ui, headings, grid) &&
        grid->field_count == request.field_count) {
        request.heading_lines = 2;
        layout_grid(area, &request, grid);
    }
    return request;
}

static void draw(struct ui *ui, struct panel *panel)
{
    if (!draw_table_title(ui, panel))
        return;

    const char *const rows_noun = ui->selection.kind == ROW_EVENT ? "events" : "metrics";
    struct grid_layout grid;
    struct headings headings;
    const struct grid_request request = arrange(ui, panel->inside, &grid, &headings);

    ui->lists_columns = true;
    ui->first_line = grid.first_line;
    ui->first_field = grid.first_field;
    ui->page = ui->transposed ? grid.scrolling_fields : grid.body.height;
    if (ui->transposed)
        draw_transposed(ui, &grid);
    else
        draw_upright(ui, &grid, &headings);
    panel_range(panel, ui->transposed ? rows_noun : columns_noun(ui), grid.first_line,
                grid.body.height, request.line_count);
    panel_range(panel, ui->transposed ? columns_noun(ui) : rows_noun, grid.first_field,
                grid.scrolling_fields, request.field_count);
    draw_cursor_remark(ui, panel);
}

static void request_lines(struct ui *ui, struct rect room, struct screen_request *screen)
{
    struct grid_layout grid;
    struct headings headings;
    const struct grid_request request = arrange(ui, room, &grid, &headings);
    const int rule = request.frozen_lines > 0;

    screen->view_lines = request.heading_lines + request.line_count + rule + request.frozen_lines;
    screen->least_view_lines = request.heading_lines + request.line_count + rule;
    screen->keys_come_first = true;
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    if (ui->transposed && motion != MOTION_PAGE)
        motion = motion == MOTION_DOWN ? MOTION_ACROSS : MOTION_DOWN;
    cursor_move(ui, motion, steps);
}

const struct view table_view = {
    .name = "Table",
    .shows_table = true,
    .key_sets = KEYS_TABLE,
    .request = request_lines,
    .draw = draw,
    .move = move,
    .dump = dump_table,
};
