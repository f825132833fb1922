#include "key_list.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "function_label.h"
#include "ui/model/breakdown/key_lines.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/model/breakdown/who.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/fields.h"
#include "ui/widgets/labels.h"
#include "ui/widgets/plot.h"

enum {
    NARROWEST_NAME = 22,
    WIDEST_NAME = 32,
    WIDEST_PATH = 72,
    HISTORY_FROM_WIDTH = 70,
    BARRED_WIDTH = 100,
    ROOMY_HEIGHT = 20, /* A list this tall has its units in a line of their own. */
    NARROWEST_HISTORY = 10,
    NOTE_GAP = 2,
};

/* The texts that follow the numbers, as far as there is room. */
enum note {
    NOTE_CPUS,
    NOTE_STATE,
    NOTE_AFFINITY,
    NOTE_COUNT,
};

static const struct {
    const char *title;
    int width;
} notes[NOTE_COUNT] = {{"CPUs", 7}, {"State", 8}, {"Affinity", 8}};

struct key_list {
    struct ui *ui;
    struct shown_keys *keys;
    struct grid_layout grid;
    struct headings headings;
    int note_count;
    const struct who_point **points; /* for the sparklines; an item is NULL if it is not known */
    int point_count;
};

static int heading_lines(struct rect area)
{
    return area.height >= ROOMY_HEIGHT ? TITLE_LINES + 1 : 1;
}

int key_list_room(struct rect area)
{
    return area.height - heading_lines(area);
}

/* The Total is that of all keys, so it would mislead under a choice of them. */
static bool has_total(const struct key_query *query)
{
    return query->has_cursor && !keys_hide_others(query) && !*query->listing.search;
}

/* Titles are shortened for the sake of all notes if that makes them fit, and else of the first. */
static struct headings choose_headings(const struct key_list *list, int room, int note_count,
                                       bool in_one_line)
{
    const struct shown_table *const shown = &list->keys->shown;
    const int beside_first = room - 2 * NOTE_GAP - notes[0].width - NARROWEST_HISTORY;
    int beside_all = beside_first;

    for (int i = 1; i < note_count; i++)
        beside_all -= NOTE_GAP + notes[i].width;

    const struct headings headings = headings_choose(list->ui, shown, beside_all, in_one_line);

    return headings.total_width <= beside_all || note_count == 1
               ? headings
               : headings_choose(list->ui, shown, beside_first, in_one_line);
}

static int label_width_for(enum by by, int list_width)
{
    if (by == BY_FUNCTION)
        return function_label_width(list_width);
    return by == BY_CGROUP ? clamp(list_width * 2 / 5, NARROWEST_NAME, WIDEST_PATH)
                           : clamp(list_width / 5, NARROWEST_NAME, WIDEST_NAME);
}

/* Returns the part of a line, or of the headings, that has the names. */
static struct rect name_rect(const struct key_list *list, struct rect rect)
{
    rect.width = list->grid.label_width;
    return list->keys->query.by == BY_FUNCTION ? function_label_name(rect) : rect;
}

/* A function has no history, and its share has the bar. */
static void arrange(struct key_list *list, struct rect area)
{
    struct ui *const ui = list->ui;
    const struct shown_keys *const keys = list->keys;
    const struct key_query *const query = &keys->query;
    const bool of_functions = query->by == BY_FUNCTION;
    const int name_width = label_width_for(query->by, area.width);
    const int most_notes =
        query->by == BY_THREAD && query->has_cursor && ui->session.monitor ? NOTE_COUNT : 1;
    int room = area.width - name_width;

    list->headings = choose_headings(list, room, most_notes, heading_lines(area) == 1);

    struct grid_request request = {
        .label_width = clamp(area.width - 1 - NUMBER_WIDTH, MIN(area.width, 4), name_width),
        .heading_lines = heading_lines(area),
        .line_count = keys->line_count,
        .frozen_lines = has_total(query),
        .field_count = (int)keys->shown.row_count,
        .field_widths = list->headings.widths,
        .bars = area.width >= BARRED_WIDTH && !of_functions,
        .cursor_line = query->has_cursor ? keys->cursor : 0,
        .cursor_field = query->has_cursor ? (int)keys->shown.cursor_row : 0,
        .first_line = query->has_cursor ? keys->first : 0,
        .first_field = query->has_cursor ? ui->first_key_field : 0,
    };

    room -= list->headings.total_width + (of_functions ? 0 : NOTE_GAP + NARROWEST_HISTORY);
    while (list->note_count < most_notes && (room -= NOTE_GAP + notes[list->note_count].width) >= 0)
        request.note_width += NOTE_GAP + notes[list->note_count++].width;
    request.note_width = MAX(0, request.note_width - NOTE_GAP);
    layout_grid(area, &request, &list->grid);

    /* In the Tasks view, the last metrics scroll to leave room for the sparklines. */
    const struct rect history =
        rect_take_right(&area, query->has_cursor && !of_functions && !list->grid.spark_width &&
                                       area.width >= HISTORY_FROM_WIDTH
                                   ? NUMBER_WIDTH + 1
                                   : 0);

    if (history.width)
        layout_grid(area, &request, &list->grid);
    if (request.heading_lines > 2 && headings_fit_one_line(ui, &list->headings, &list->grid)) {
        request.heading_lines = 2;
        layout_grid(area, &request, &list->grid);
    }
    if (history.width) {
        list->grid.spark_x = history.x + 1;
        list->grid.spark_width = history.width - 1;
        list->grid.body.width += history.width;
        list->grid.rule.width += history.width;
    }
    /* The past of a thread is that of all its work, and not of one region. */
    if (of_functions || ui_is_in_region(ui))
        list->grid.spark_width = 0;
}

static void find_points(struct key_list *list)
{
    struct ui *const ui = list->ui;
    const int count = list->grid.spark_width;
    const int first = MIN(ui->trend.count - count, ui->trend.shown);

    ui->points_wanted = MAX(ui->points_wanted, count);
    ui->key_points_wanted = MAX(ui->key_points_wanted, count);
    list->points = ARENA_NEW(&ui->canvas.arena, const struct who_point *, (size_t)count);
    list->point_count = count;
    for (int i = 0; i < count; i++)
        list->points[i] = who_at(ui, first + i);
}

static bool is_sorted_by(const struct shown_keys *keys, const struct shown_row *row)
{
    const struct key_facts *const facts = keys->shown.measured->keys;

    return keys->query.listing.order == KEYS_BY_VALUE && facts->sort_kind == keys->query.kind &&
           facts->sort_row == row->index;
}

void keys_sort(struct ui *ui, UNUSED int argument)
{
    struct key_listing *const listing = &ui->selection.listing;
    const struct shown_keys *const keys = keys_for_view(ui);
    const struct shown_row *const row = shown_cursor_row(&keys->shown);

    if (!row)
        return;
    listing->ascending = is_sorted_by(keys, row) && !listing->ascending;
    listing->order = KEYS_BY_VALUE;
    snprintf(listing->sort, sizeof(listing->sort), "%s", row->measured->name);
    ui->selection.key.is_set = false;
}

static void click_heading(struct ui *ui, int row)
{
    ui->selection.key_row = (size_t)row;
    keys_sort(ui, 0);
}

static void click_order(struct ui *ui, int order)
{
    ui->selection.listing.order = (enum key_order)order;
}

static void click_line(struct ui *ui, int line)
{
    key_lines_go_to(ui, &ui->keys, line);
}

static void draw_text_heading(struct key_list *list, struct rect rect, const char *title,
                              enum key_order order)
{
    struct ui *const ui = list->ui;
    const enum key_order present = list->keys->query.listing.order;
    const bool sorted = order != KEYS_BY_VALUE &&
                        (present == order || (present == KEYS_BY_ID && order == KEYS_BY_NAME));
    struct pen pen = pen_at(&ui->canvas, rect, MAX(0, rect.height - 2));

    pen_text(&pen, ROLE_HEADING,
             sorted && present == KEYS_BY_ID ? canvas_printf(&ui->canvas, "%s ID", title) : title);
    if (sorted)
        pen_whole(&pen, ROLE_KEY, ui->canvas.glyphs->ascending);
    if (order != KEYS_BY_VALUE && list->keys->query.has_cursor)
        ui_on_click(ui, rect, click_order, (int)order);
}

static void draw_headings(struct key_list *list)
{
    struct ui *const ui = list->ui;
    const struct shown_keys *const keys = list->keys;
    const struct grid_layout *const grid = &list->grid;
    const struct rect top = grid->headings;
    const struct rect history = {grid->spark_x, top.y, grid->spark_width, top.height};
    struct rect rest = {grid->note_x, top.y, grid->note_width, top.height};
    struct rect names = name_rect(list, top);
    const char *const plotted = keys->query.by == BY_IRQ ? "Rate" : "Busy";

    rect_take_left(&names, 1);
    draw_text_heading(list, names,
                      keys->query.by == BY_IRQ ? "Source"
                                               : capitalised(ui, by_names[keys->query.by]),
                      KEYS_BY_NAME);
    if (keys->query.by == BY_FUNCTION)
        function_label_draw_headings(ui, (struct rect){top.x, top.y, grid->label_width, top.height},
                                     keys);
    for (const struct grid_field *at = grid->fields; at < grid->fields + grid->field_count; at++) {
        const struct shown_row *const row = &keys->shown.rows[at->index];
        const struct rect rect = {at->x, top.y, at->width, top.height};
        const char *const arrow = keys->query.listing.ascending ? ui->canvas.glyphs->ascending
                                                                : ui->canvas.glyphs->descending;

        draw_heading(ui, rect, &list->headings, row,
                     keys->query.has_cursor && is_sorted_by(keys, row) ? arrow : "",
                     keys->query.has_cursor && row == shown_cursor_row(&keys->shown));
        if (keys->query.has_cursor)
            ui_on_click(ui, rect, click_heading, (int)row->index);
    }
    for (int i = 0; i < list->note_count; i++)
        draw_text_heading(list, rect_take_left(&rest, notes[i].width + NOTE_GAP), notes[i].title,
                          i == NOTE_CPUS ? KEYS_BY_CPU : KEYS_BY_VALUE);
    if (top.height > 1)
        draw_right(&ui->canvas, history, top.height - 2, ROLE_HEADING, plotted);
    draw_right(&ui->canvas, history, top.height - 1, ROLE_FAINT,
               history.width > NUMBER_WIDTH ? "history" : "past");
}

static const char *note_text(const struct key_list *list, const struct key_line *line,
                             enum note note)
{
    struct ui *const ui = list->ui;

    if (note == NOTE_CPUS && line->column != NO_COLUMN) {
        const struct cpuset cpus =
            cpuset_from_list(&list->keys->shown.table->columns[line->column].cpus);

        return cpuset_format(&ui->canvas.arena, &cpus);
    }

    const struct live_thread *const thread = keys_thread(ui, line);

    if (!thread)
        return note == NOTE_STATE && line->key->kind == KEY_THREAD ? "ended" : "";
    if (note == NOTE_CPUS)
        return canvas_printf(&ui->canvas, "%u", thread->stat.last_cpu);
    return note == NOTE_STATE ? thread_state_name(thread->stat.state) : thread->affinity;
}

/* Draws a key's use of the CPUs over time. A point in which it did not run stays blank. */
static void draw_history(const struct key_list *list, int y, const struct key *key)
{
    struct canvas *const canvas = &list->ui->canvas;
    const struct key_query *const query = &list->keys->query;
    const bool is_all = !cpuset_count(&query->cpus);
    const struct cpuset cpus =
        is_all ? cpuset_from_list(&list->ui->shown.table->cpus) : query->cpus;
    double *const shares = ARENA_NEW(&canvas->arena, double, (size_t)list->point_count);
    double high = 1;

    for (int i = 0; i < list->point_count; i++) {
        shares[i] = list->points[i] ? who_share_of(list->points[i], key, &cpus, is_all) : 0;
        high = fmax(high, shares[i]);
    }
    for (int i = 0; i < list->point_count; i++)
        if (shares[i] > 0)
            canvas_put(canvas, list->grid.spark_x + i, y,
                       query->by == BY_IRQ ? ROLE_HEADING : role_of_heat(shares[i] / high),
                       glyph_for(canvas->glyphs->levels, shares[i] / high));
}

static void draw_line(struct key_list *list, struct rect rect, int index)
{
    struct ui *const ui = list->ui;
    const struct shown_keys *const keys = list->keys;
    const struct grid_layout *const grid = &list->grid;
    const struct key_line *const line = &keys->lines[index];
    const bool at_cursor = keys->query.has_cursor && index == keys->cursor;
    const bool ran = line->column != NO_COLUMN;
    struct pen pen = pen_at(&ui->canvas, name_rect(list, rect), 0);
    struct rect rest = {grid->note_x, rect.y, grid->note_width, 1};

    if (at_cursor)
        canvas_shade(&ui->canvas, rect, ROLE_CURSOR);
    pen_whole(&pen, ROLE_KEY, at_cursor ? ui->canvas.glyphs->cursor : " ");
    draw_key_name(&pen, ran && key_line_is_named(line) ? ROLE_TEXT : ROLE_FAINT, line->name);
    if (keys->query.by == BY_FUNCTION)
        function_label_draw(ui, (struct rect){rect.x, rect.y, grid->label_width, 1}, keys, line);
    for (const struct grid_field *at = grid->fields; at < grid->fields + grid->field_count; at++) {
        const struct shown_row *const row = &keys->shown.rows[at->index];
        const bool in_focus = at_cursor && row == shown_cursor_row(&keys->shown);

        if (ran)
            draw_field(ui, at, rect.y, row, line->column, in_focus);
        else if (in_focus)
            canvas_shade(&ui->canvas,
                         (struct rect){at->x + at->width - NUMBER_WIDTH, rect.y, NUMBER_WIDTH, 1},
                         ROLE_FOCUS);
    }
    for (int i = 0; i < list->note_count; i++) {
        const char *const text = note_text(list, line, (enum note)i);

        pen = pen_at(&ui->canvas, rect_take_left(&rest, notes[i].width), 0);
        pen_text(&pen, strcmp(text, "running") == 0 ? ROLE_GOOD : ROLE_FAINT, text);
        rect_take_left(&rest, NOTE_GAP);
    }
    if (key_line_is_named(line))
        draw_history(list, rect.y, line->key);
    if (keys->query.has_cursor)
        ui_on_click(ui, rect, click_line, index);
}

static void draw_total(const struct key_list *list, struct rect rect)
{
    const struct grid_layout *const grid = &list->grid;
    const struct shown_table *const shown = &list->keys->shown;
    struct pen pen =
        pen_at(&list->ui->canvas, (struct rect){rect.x, rect.y, grid->label_width, 1}, 0);

    pen_skip(&pen, 1);
    pen_text(&pen, ROLE_HEADING, stat_titles[STAT_TOTAL]);
    for (const struct grid_field *at = grid->fields; at < grid->fields + grid->field_count; at++)
        draw_field(list->ui, at, rect.y, &shown->rows[at->index],
                   shown->table->column_count + STAT_TOTAL, false);
}

void key_list_draw(struct ui *ui, struct panel *panel, struct shown_keys *keys)
{
    struct key_list list = {.ui = ui, .keys = keys};
    const struct grid_layout *const grid = &list.grid;

    arrange(&list, panel->inside);
    find_points(&list);
    if (grid->headings.height)
        draw_headings(&list);
    for (int i = 0; i < grid->body.height; i++)
        draw_line(&list, (struct rect){grid->body.x, grid->body.y + i, grid->body.width, 1},
                  grid->first_line + i);
    canvas_fill(&ui->canvas, grid->rule, ROLE_BORDER, ui->canvas.glyphs->frame[FRAME_ACROSS]);
    if (grid->frozen.height)
        draw_total(&list, grid->frozen);
    if (!keys->query.has_cursor)
        return;
    keys->first = grid->first_line;
    ui->first_key_field = grid->first_field;
    ui->page = grid->body.height;
    panel_range(panel, by_plural(keys->query.by), grid->first_line, grid->body.height,
                keys->line_count);
    panel_range(panel, keys->query.kind == ROW_EVENT ? "events" : "metrics", grid->first_field,
                grid->scrolling_fields, (int)keys->shown.row_count);
}
