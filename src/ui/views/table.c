/* The table: a line for each CPU or, as LIKWID has it, a column for each. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "ui/actions/actions.h"
#include "ui/widgets/widgets.h"

enum {
    TITLE_LINES = 2,
    WIDEST_HEADING = 20,
    WIDEST_FIELD_LABEL = 44,
};

static const char *sort_mark(struct ui *ui, const struct shown_row *field)
{
    const struct scene *const scene = &ui->scene;

    if (scene->sort == SORT_NONE || scene->sort_row != field->row)
        return "";
    return scene->sort == SORT_ASCENDING ? ui->canvas.glyphs->ascending
                                         : ui->canvas.glyphs->descending;
}

/* The sorted field, else the cursor's. */
static const struct shown_row *spark_field(struct ui *ui)
{
    for (size_t i = 0; i < ui->scene.field_count; i++)
        if (*sort_mark(ui, &ui->scene.fields[i]))
            return &ui->scene.fields[i];
    return scene_field(&ui->scene);
}

/* The line below a heading. */
static const char *unit_text(struct ui *ui, const struct shown_row *field)
{
    return canvas_printf(&ui->canvas, "%s%s%s",
                         baseline_is_set(&ui->scene.baseline) ? ui->canvas.glyphs->change : "",
                         field->shown_unit, field->whole_machine ? "*" : "");
}

/* Wide enough for the title in two lines, without breaking a word of ordinary length. */
static int heading_width(struct ui *ui, const struct shown_row *field)
{
    int width = MAX(NUMBER_WIDTH, 1 + canvas_text_width(&ui->canvas, unit_text(ui, field)));

    for (const char *word = field->title; *word; word += strspn(word, " _.-:/")) {
        const int length = (int)strcspn(word, " _.-:/");

        word += length;
        width = MAX(width, length + (*word && *word != ' '));
    }
    while (width < WIDEST_HEADING &&
           canvas_count_lines(&ui->canvas, field->title, width) > TITLE_LINES)
        width++;
    return MIN(width, WIDEST_HEADING);
}

static struct grid_request request_upright(struct ui *ui, int width)
{
    const struct scene *const scene = &ui->scene;
    int *const widths = ARENA_NEW(&ui->canvas.arena, int, scene->field_count);

    for (size_t i = 0; i < scene->field_count; i++)
        widths[i] = heading_width(ui, &scene->fields[i]);
    return (struct grid_request){
        .label_width = clamp(width - 1 - NUMBER_WIDTH, MIN(width, 4), label_width(ui)),
        .heading_lines = TITLE_LINES + 1,
        .line_count = (int)scene->table->column_count,
        .frozen_lines = STAT_COUNT,
        .field_count = (int)scene->field_count,
        .field_widths = widths,
        .bars = true,
        .cursor_line = (int)scene_rank(scene),
        .cursor_field = (int)scene->field,
    };
}

static struct grid_request request_transposed(struct ui *ui, int width)
{
    const struct scene *const scene = &ui->scene;
    const size_t count = scene->table->column_count;
    const int column_width = MAX(NUMBER_WIDTH, label_width(ui));
    int *const widths = ARENA_NEW(&ui->canvas.arena, int, count + STAT_COUNT);
    int titles = 0;

    for (size_t i = 0; i < count + STAT_COUNT; i++)
        widths[i] = i < count ? column_width : NUMBER_WIDTH;
    for (size_t i = 0; i < scene->field_count; i++)
        titles = MAX(titles, 2 + canvas_text_width(&ui->canvas, row_title(ui, &scene->fields[i])));
    return (struct grid_request){
        .label_width = MIN(MIN(titles, WIDEST_FIELD_LABEL), width * 2 / 5),
        .heading_lines = 1,
        .line_count = (int)scene->field_count,
        .field_count = (int)count,
        .frozen_fields = STAT_COUNT,
        .field_widths = widths,
        .cursor_line = (int)scene->field,
        .cursor_field = (int)scene_rank(scene),
    };
}

/* The slot at a place in the order; the STATs follow the columns. */
static size_t slot_at(const struct scene *scene, int rank)
{
    return (size_t)rank < scene->table->column_count ? scene->order[rank] : (size_t)rank;
}

static void draw_cell(struct ui *ui, struct rect rect, int bar_width, size_t field_index,
                      size_t slot)
{
    const struct scene *const scene = &ui->scene;
    const struct shown_row *const field = &scene->fields[field_index];
    const struct cell *const cell = scene_cell(scene, field, slot);
    const size_t columns = scene->table->column_count;
    const bool is_total = slot == columns + STAT_TOTAL && cell->absence == PRESENT;
    const enum role role = is_total ? ROLE_TITLE : cell_role(ui, field, slot);
    const struct rect number = {rect.x + rect.width - NUMBER_WIDTH, rect.y, NUMBER_WIDTH, 1};
    struct pen pen = pen_at(&ui->canvas, number, 0);

    pen_right(&pen, role, cell_text(ui, field, slot));
    if (bar_width && cell->absence == PRESENT && !is_total) {
        const struct scale scale = field->shown_scale;

        draw_bar(&ui->canvas, (struct rect){number.x - bar_width, rect.y, bar_width, 1},
                 fmin(1, fabs(cell->value) / fmax(scale.high, -scale.low)), role);
    }
    if (slot == scene->column && field_index == scene->field)
        canvas_shade(&ui->canvas, number, ROLE_FOCUS);
    ui_on_click(ui, rect, click_cell, slot < columns ? (int)slot : -1, (int)field_index);
}

static void click_heading(struct ui *ui, int field, int unused)
{
    click_cell(ui, -1, field);
    act_sort(ui, unused);
}

static void draw_right(struct canvas *canvas, struct rect rect, int line, enum role role,
                       const char *text)
{
    struct pen pen = pen_at(canvas, rect, line);

    if (!pen_right(&pen, role, text))
        pen_text(&pen, role, text);
}

static void draw_heading(struct ui *ui, struct rect rect, int index)
{
    struct canvas *const canvas = &ui->canvas;
    const struct shown_row *const field = &ui->scene.fields[index];
    const enum role role = (size_t)index == ui->scene.field ? ROLE_TITLE : ROLE_HEADING;
    const char *title = field->title;

    ui_on_click(ui, rect, click_heading, index, 0);
    rect_take_left(&rect, rect.width > heading_width(ui, field));

    struct pen last = pen_at(canvas, rect, rect.height - 1);

    if (rect.height > 1) {
        rect.height--;
        pen_right(&last, ROLE_FAINT, unit_text(ui, field));
        pen_right(&last, ROLE_KEY, sort_mark(ui, field));
    } else {
        title = canvas_printf(canvas, "%s%s", sort_mark(ui, field), title);
    }
    for (int line = MAX(0, rect.height - canvas_count_lines(canvas, title, rect.width));
         line < rect.height; line++)
        draw_right(canvas, rect, line, role,
                   line + 1 < rect.height ? canvas_wrap(canvas, &title, rect.width) : title);
}

static void draw_spark(struct ui *ui, struct rect rect, const struct shown_row *field,
                       struct sparkline trace, size_t slot)
{
    const struct trend *const trend = &ui->scene.trend;

    if (slot == ui->scene.table->column_count + STAT_TOTAL) { /* a sum may be far off the scale */
        double low = trace.scale.low, high = trace.scale.high;

        trend_range(trend, trend_first_in_sight(trend, trace.count), trace.count, field->row, slot,
                    &low, &high);
        if (low < trace.scale.low || high > trace.scale.high)
            trace.scale = trace.heat_scale = scale_from_zero(low, high, field->unit);
    }
    draw_sparkline(ui, rect, &trace, slot);
}

static struct sparkline spark_trace(struct ui *ui, const struct shown_row *field, int width)
{
    const int count = points_to_show(ui, width);
    const struct scale scale =
        trend_scale(ui, field, trend_first_in_sight(&ui->scene.trend, count), count);
    const struct scale heat_scale = {scale.low, fmax(scale.high, field->heat_scale.high)};

    return (struct sparkline){field->row, count, scale, ui->stretched ? scale : heat_scale,
                              ui->canvas.glyphs->levels};
}

static void draw_upright(struct ui *ui, const struct grid_layout *grid)
{
    const struct scene *const scene = &ui->scene;
    const struct shown_row *const sparked = spark_field(ui);
    const struct sparkline trace = spark_trace(ui, sparked, grid->spark_width);
    const struct rect top = grid->headings;
    const int title_line = MAX(0, top.height - 2);
    struct pen pen =
        pen_at(&ui->canvas, (struct rect){top.x, top.y, grid->label_width, top.height}, title_line);

    pen_skip(&pen, 1);
    pen_whole(&pen, ROLE_HEADING, scene->by == BY_CPU ? "CPU" : by_names[scene->by]);
    for (int i = 0; i < grid->field_count && top.height; i++)
        draw_heading(ui, (struct rect){grid->fields[i].x, top.y, grid->fields[i].width, top.height},
                     grid->fields[i].index);
    const int spark_width = schema_has_time(scene->table->schema) ? grid->spark_width : 0;

    if (spark_width && top.height) {
        const struct rect rect = {grid->spark_x, top.y, grid->spark_width, top.height};

        draw_right(&ui->canvas, rect, title_line, ROLE_HEADING, sparked->title);
        draw_right(&ui->canvas, rect, title_line + 1, ROLE_FAINT, "history");
    }
    for (int i = 0; i < grid->body.height + grid->frozen.height; i++) {
        const bool frozen = i >= grid->body.height;
        const int y = frozen ? grid->frozen.y + i - grid->body.height : grid->body.y + i;
        const size_t slot = frozen ? scene->table->column_count + (size_t)(i - grid->body.height)
                                   : scene->order[grid->first_line + i];

        if (slot == scene->column)
            canvas_shade(&ui->canvas, (struct rect){top.x, y, top.width, 1}, ROLE_CURSOR);
        draw_label(ui, (struct rect){top.x, y, grid->label_width, 1}, slot);
        for (const struct grid_field *at = grid->fields; at < grid->fields + grid->field_count;
             at++)
            draw_cell(ui, (struct rect){at->x, y, at->width, 1}, at->bar_width, (size_t)at->index,
                      slot);
        draw_spark(ui, (struct rect){grid->spark_x, y, spark_width, 1}, sparked, trace, slot);
    }
    canvas_fill(&ui->canvas, grid->rule, ROLE_BORDER, ui->canvas.glyphs->frame[FRAME_ACROSS]);
}

static void draw_column_heading(struct ui *ui, struct rect rect, size_t slot)
{
    const struct scene *const scene = &ui->scene;
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (slot >= scene->table->column_count) {
        pen_right(&pen, ROLE_HEADING, slot_title(ui, slot));
        return;
    }

    const struct column *const column = &scene->table->columns[slot];
    const bool selected = scene_is_selected(scene, slot);

    if (*column->core_type && scene->by != BY_TYPE)
        pen_right(&pen, ROLE_FAINT, canvas_printf(&ui->canvas, " %s", column->core_type));
    pen_right(&pen,
              selected                ? ROLE_SELECTED
              : slot == scene->column ? ROLE_TITLE
                                      : ROLE_HEADING,
              column->name);
    pen_right(&pen, ROLE_SELECTED, selected ? ui->canvas.glyphs->selected : "");
    ui_on_click(ui, rect, click_label, (int)slot, -1);
}

static void draw_transposed(struct ui *ui, const struct grid_layout *grid)
{
    const struct scene *const scene = &ui->scene;
    const struct grid_field *const end = grid->fields + grid->field_count;
    const struct rect top = grid->headings;
    struct pen pen =
        pen_at(&ui->canvas, (struct rect){top.x, top.y, grid->label_width, top.height}, 0);

    pen_right(&pen, ROLE_FAINT, scene->by == BY_CPU ? "CPU" : "");
    for (const struct grid_field *at = grid->fields; at < end; at++)
        draw_column_heading(ui, (struct rect){at->x, top.y, at->width, top.height},
                            slot_at(scene, at->index));
    for (int i = 0; i < grid->body.height; i++) {
        const int index = grid->first_line + i, y = grid->body.y + i;
        const struct shown_row *const field = &scene->fields[index];
        const struct rect label = {top.x, y, grid->label_width, 1};
        const bool at_cursor = (size_t)index == scene->field;

        if (at_cursor)
            canvas_shade(&ui->canvas, (struct rect){top.x, y, top.width, 1}, ROLE_CURSOR);
        pen = pen_at(&ui->canvas, label, 0);
        pen_whole(&pen, ROLE_KEY, at_cursor ? ui->canvas.glyphs->cursor : " ");
        pen_right(&pen, ROLE_KEY, sort_mark(ui, field));
        pen_text(&pen, at_cursor ? ROLE_TITLE : ROLE_HEADING, row_title(ui, field));
        ui_on_click(ui, label, click_heading, index, 0);
        for (const struct grid_field *at = grid->fields; at < end; at++)
            draw_cell(ui, (struct rect){at->x, y, at->width, 1}, 0, (size_t)index,
                      slot_at(scene, at->index));
    }
    if (grid->field_count > grid->scrolling_fields)
        canvas_fill(&ui->canvas,
                    (struct rect){grid->fields[grid->scrolling_fields].x - 1, top.y, 1,
                                  top.height + grid->body.height},
                    ROLE_BORDER, ui->canvas.glyphs->frame[FRAME_DOWN]);
}

static bool titles_fit_one_line(struct ui *ui, const struct grid_layout *grid)
{
    for (const struct grid_field *at = grid->fields; at < grid->fields + grid->field_count; at++)
        if (canvas_text_width(&ui->canvas, ui->scene.fields[at->index].title) >= at->width)
            return false;
    return grid->field_count == (int)ui->scene.field_count;
}

static struct grid_request arrange(struct ui *ui, struct rect area, struct grid_layout *grid)
{
    struct grid_request request =
        (ui->transposed ? request_transposed : request_upright)(ui, area.width);

    request.first_line = ui->first_line;
    request.first_field = ui->first_field;
    layout_grid(area, &request, grid);
    if (!ui->transposed && titles_fit_one_line(ui, grid)) {
        request.heading_lines = 2;
        layout_grid(area, &request, grid);
    }
    return request;
}

static void draw(struct ui *ui, struct panel *panel)
{
    if (!describe_table(ui, panel))
        return;

    const char *const field_noun = ui->scene.kind == ROW_EVENT ? "events" : "metrics";
    const char *const column_noun = columns_noun(&ui->scene);
    struct grid_layout grid;
    const struct grid_request request = arrange(ui, panel->inside, &grid);

    ui->first_line = grid.first_line;
    ui->first_field = grid.first_field;
    ui->page = ui->transposed ? grid.scrolling_fields : grid.body.height;
    (ui->transposed ? draw_transposed : draw_upright)(ui, &grid);
    panel_range(panel, ui->transposed ? field_noun : column_noun, grid.first_line, grid.body.height,
                request.line_count);
    panel_range(panel, ui->transposed ? column_noun : field_noun, grid.first_field,
                grid.scrolling_fields, request.field_count);
    describe_cursor(ui, panel);
}

static int lines(struct ui *ui, struct rect room)
{
    struct grid_layout grid;
    const struct grid_request request = arrange(ui, room, &grid);

    return request.heading_lines + request.line_count + (request.frozen_lines > 0) +
           request.frozen_lines;
}

static void move(struct ui *ui, enum motion motion, int steps)
{
    if (ui->transposed && motion != MOTION_PAGE)
        motion = motion == MOTION_DOWN ? MOTION_ACROSS : MOTION_DOWN;
    move_in_table(ui, motion, steps);
}

const struct view table_view = {
    .name = "Table",
    .shows_table = true,
    .lines = lines,
    .draw = draw,
    .move = move,
    .dump = dump_table,
};
