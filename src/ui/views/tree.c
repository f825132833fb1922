/* Draws the top-down tree as nested bars: a node's bar starts where its earlier siblings' end. */
#include "tree.h"

#include <math.h>
#include <sys/param.h>

#include "dump.h"
#include "percore/group/tree.h"
#include "percore/metric/findings/findings.h"
#include "percore/metric/tree.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/model/update.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/format.h"
#include "ui/widgets/plot.h"

enum {
    INDENT = 2,
    MARKS_WIDTH = 4, /* for the cursor and the sign of an open or closed node */
    VALUE_WIDTH = NUMBER_WIDTH + 1,
    FLAG_WIDTH = 3,
    NARROWEST_BAR = 8,
    NARROWEST_WITH_TOTAL = 60,
    EXPLANATION_LINES = 4,
    LEAST_LINES = 4, /* The explanation leaves the tree at least these. */
};

/* The column whose tree is shown. The table is NULL if a task has no counts in this window. */
struct subject {
    const struct table *table;
    size_t column;
    const char *title;
};

struct tree_columns {
    int label_width, bar_width;
    bool has_total;
};

static struct subject find_subject(struct ui *ui)
{
    const struct selection *const selection = &ui->selection;
    const size_t column = ui->shown.cursor_column;

    if (selection->tree_key.is_set) {
        const struct key key = held_key_get(&selection->tree_key);
        const struct table *const table = keys_table_of_one(ui, &key);

        return (struct subject){table && table_compared_columns(table) ? table : NULL, 0,
                                key_column_name(&ui->canvas.arena, &key)};
    }
    if (ui_column_is_selected(ui, column))
        return (struct subject){ui_table_of_cpus(ui, &selection->cpus), 0,
                                cpus_title(ui, &selection->cpus)};
    return (struct subject){ui->shown.measured, column, slot_title(ui, column)};
}

static struct cpu_list cpus_of(const struct ui *ui, const struct subject *subject)
{
    return subject->table && subject->table->columns[subject->column].cpus.count
               ? subject->table->columns[subject->column].cpus
               : ui->shown.measured->cpus;
}

struct cpu_list tree_view_cpus(struct ui *ui)
{
    const struct subject subject = find_subject(ui);

    return cpus_of(ui, &subject);
}

struct tree_lines tree_view_lines(struct ui *ui)
{
    return tree_lines_of(ui, tree_view_cpus(ui));
}

static struct tree_columns arrange(struct ui *ui, const struct tree_lines *lines, int width)
{
    struct tree_columns columns = {.has_total = width >= NARROWEST_WITH_TOTAL &&
                                                ui->shown.measured->column_count > 1};
    const int rest = width - VALUE_WIDTH - FLAG_WIDTH - (columns.has_total ? VALUE_WIDTH + 1 : 0);

    for (int i = 0; i < lines->count; i++)
        columns.label_width =
            MAX(columns.label_width,
                MARKS_WIDTH + INDENT * ((int)lines->lines[i].level - 1) + 1 +
                    canvas_text_width(&ui->canvas, lines->lines[i].metric->label.title));
    columns.label_width = clamp(columns.label_width, 0, MAX(rest, 0));
    columns.bar_width =
        rest - columns.label_width >= NARROWEST_BAR ? rest - columns.label_width : 0;
    return columns;
}

/* A node that was just opened has no row until its counters are. */
static size_t row_of(const struct table *table, const struct tree_line *line)
{
    return table ? group_find_metric(table->group->group, line->metric->name) : NO_METRIC;
}

static struct cell cell_of(const struct table *table, const struct tree_line *line, size_t column)
{
    const size_t index = row_of(table, line);

    if (index == NO_METRIC)
        return (struct cell){.absence = ABSENT_NOT_COUNTED};
    return column < table->column_count ? table->rows[ROW_METRIC][index].cells[column]
                                        : table->rows[ROW_METRIC][index].stats[STAT_TOTAL];
}

static bool is_flagged(struct ui *ui, const struct subject *subject, const struct tree_line *line)
{
    const struct table *const table = subject->table;
    const size_t index = row_of(table, line);

    return index != NO_METRIC && table_node(table, index) &&
           table_flags(&ui->canvas.arena, table, index)[subject->column];
}

/* Shares of cycles need not fit into their parent, but no bar goes past 100 %. */
static const double *bar_starts(struct ui *ui, const struct subject *subject,
                                const struct tree_lines *lines)
{
    double *const starts = ARENA_NEW(&ui->canvas.arena, double, (size_t)lines->count);
    double *const next_of_level = ARENA_NEW(&ui->canvas.arena, double, (size_t)lines->count + 2);

    for (int i = 0; i < lines->count; i++) {
        const struct cell cell = cell_of(subject->table, &lines->lines[i], subject->column);
        const double length = cell.absence ? 0 : cell.value;
        double *const next = &next_of_level[lines->lines[i].level];

        starts[i] = next[1] = fmin(*next, 100 - length);
        *next += length;
    }
    return starts;
}

static void draw_share(struct canvas *canvas, struct rect rect, double start, double length,
                       enum role role)
{
    const int skipped = clamp((int)lround(start / 100 * rect.width), 0, rect.width);
    const int width = rect.width;

    draw_bar(canvas, rect_take_left(&rect, skipped), 0, role);
    if (rect.width > 0)
        draw_bar(canvas, rect, length / 100 * width / rect.width, role);
}

static void draw_number(struct ui *ui, struct rect rect, enum role role, struct cell cell)
{
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (!playhead_is_waiting(&ui->playhead))
        pen_right(&pen, cell.absence ? ROLE_FAINT : role,
                  format_cell(&ui->canvas, &cell, scale_from_zero(0, 100, "%"), false));
}

static void go_to_line(struct ui *ui, int index)
{
    const struct tree_lines lines = tree_view_lines(ui);

    if (lines.count)
        ui->tree.cursor = lines.lines[clamp(index, 0, lines.count - 1)].metric->name;
}

static void draw_line(struct ui *ui, struct rect rect, const struct subject *subject,
                      const struct tree_columns *columns, const struct tree_line *line,
                      double start)
{
    const struct glyphs *const glyphs = ui->canvas.glyphs;
    const struct cell cell = cell_of(subject->table, line, subject->column);
    const bool flagged = is_flagged(ui, subject, line);
    const enum role role = flagged ? ROLE_WARNING : ROLE_TEXT;
    struct pen label = pen_at(&ui->canvas, rect_take_left(&rect, columns->label_width), 0);

    pen_skip(&label, MIN(2 + INDENT * ((int)line->level - 1), pen_room(&label)));
    pen_whole(&label, ROLE_KEY, !line->has_children ? "  " : line->is_open ? "- " : "+ ");
    pen_text(&label, role, line->metric->label.title);
    draw_number(ui, rect_take_left(&rect, VALUE_WIDTH), role, cell);

    struct pen flag = pen_at(&ui->canvas, rect_take_left(&rect, FLAG_WIDTH), 0);

    if (flagged)
        pen_whole(&flag, role, canvas_printf(&ui->canvas, " %s", glyphs->finding));
    draw_share(&ui->canvas, rect_take_left(&rect, columns->bar_width), start,
               cell.absence ? 0 : cell.value, flagged ? ROLE_WARNING : ROLE_LINE);
    if (columns->has_total)
        draw_number(ui, rect, ROLE_FAINT, cell_of(ui->shown.measured, line, SIZE_MAX));
}

static void draw_heading(struct ui *ui, struct rect rect, const struct tree_columns *columns)
{
    struct pen pen = pen_at(&ui->canvas, rect, 0);

    if (columns->has_total)
        pen_right(&pen, ROLE_HEADING, "Total");
    pen = pen_at(&ui->canvas, rect_take_left(&rect, columns->label_width + VALUE_WIDTH), 0);
    pen_right(&pen, ROLE_HEADING, "%");
}

static const char *remark_of(struct ui *ui, const struct subject *subject,
                             const struct tree_line *line)
{
    const struct cell cell = cell_of(subject->table, line, subject->column);

    if (playhead_is_waiting(&ui->playhead))
        return "waiting for the first sample";
    if (!subject->table)
        return canvas_printf(&ui->canvas, "%s has no counts in this window", subject->title);
    if (cell_is_estimate(&cell))
        return canvas_printf(&ui->canvas, "an estimate: counted %.0f %% of the time",
                             fmin(99, 100 * cell.coverage));
    if (cell.absence == ABSENT_UNDEFINED)
        return canvas_printf(&ui->canvas, "undefined: %s ran too little in this window",
                             subject->title);
    if (cell.absence == ABSENT_NOT_COUNTED)
        return "not counted: its counters had no turn, or contradict each other";
    return cell.absence ? absence_names[cell.absence] : NULL;
}

static const char *explanation_of(struct ui *ui, const struct tree_line *line)
{
    const char *const text = tree_explain(&ui->canvas.arena, line->metric);

    /* Intel's files have nodes below each built-in one from level 2 on. */
    if (ui->tree.hint && !line->has_children)
        return canvas_printf(&ui->canvas, "%s To go deeper: %s", text, ui->tree.hint);
    return text;
}

static void draw_lines(struct ui *ui, struct panel *panel, const struct subject *subject,
                       const struct tree_lines *lines)
{
    struct rect area = panel->inside;
    const struct tree_columns columns = arrange(ui, lines, area.width);
    const double *const starts = bar_starts(ui, subject, lines);
    const int spare =
        clamp(area.height - 1 - MIN(lines->count, LEAST_LINES), 0, EXPLANATION_LINES + 1);
    struct rect explanation = rect_take_bottom(&area, spare);

    draw_heading(ui, rect_take_top(&area, area.height > 1), &columns);
    ui->page = area.height;
    ui->first_line = scroll_to_show(ui->first_line, lines->cursor, area.height, lines->count);
    panel_range(panel, "nodes", ui->first_line, area.height, lines->count);
    for (int i = ui->first_line; i < lines->count && area.height > 0; i++) {
        const struct rect rect = rect_take_top(&area, 1);
        struct pen pen = pen_at(&ui->canvas, rect, 0);

        if (i == lines->cursor && columns.label_width > 0) {
            canvas_shade(&ui->canvas, rect, ROLE_CURSOR);
            pen_whole(&pen, ROLE_FOCUS, ui->canvas.glyphs->cursor);
        }
        draw_line(ui, rect, subject, &columns, &lines->lines[i], starts[i]);
        ui_on_click(ui, rect, go_to_line, i);
    }
    rect_take_top(&explanation, spare > EXPLANATION_LINES);
    explanation = rect_inset(explanation, 1, 0);
    if (!rect_is_empty(explanation))
        canvas_paragraph(&ui->canvas, &explanation, ROLE_TEXT,
                         explanation_of(ui, &lines->lines[lines->cursor]));
}

static const char *why_no_tree(const struct ui *ui, const struct tree_lines *lines)
{
    if (ui->tree.failure.status)
        return ui->tree.failure.text;
    if (!ui->tree.shown && ui->tree.refused)
        return ui->tree.refusal.text;
    return ui->tree.shown && lines->count ? NULL : "No tree was counted at this time.";
}

static void draw(struct ui *ui, struct panel *panel)
{
    const struct subject subject = find_subject(ui);
    const struct tree_lines lines = tree_lines_of(ui, cpus_of(ui, &subject));
    const char *const obstacle = why_no_tree(ui, &lines);

    draw_window_title(ui, panel, subject.table ?: ui->shown.measured);
    border_text(&panel->top, ROLE_TITLE,
                canvas_printf(&ui->canvas, "Top-down tree of %s", subject.title));
    if (obstacle) {
        panel_explain(panel, capitalised(ui, obstacle));
        return;
    }
    ui->tree.cursor = lines.lines[lines.cursor].metric->name;
    draw_lines(ui, panel, &subject, &lines);

    const char *const remark = remark_of(ui, &subject, &lines.lines[lines.cursor]);

    if (remark)
        border_text(&panel->bottom, ROLE_WARNING, remark);
}

static void request_lines(struct ui *ui, UNUSED struct rect room, struct screen_request *request)
{
    request->view_lines = 1 + tree_view_lines(ui).count + 1 + EXPLANATION_LINES;
}

/* Right opens a node or goes into it, and Left closes it or goes to its parent. */
static void move(struct ui *ui, enum motion motion, int steps)
{
    const struct tree_lines lines = tree_view_lines(ui);

    if (!lines.count)
        return;

    const struct tree_line *const line = &lines.lines[lines.cursor];

    if (motion != MOTION_ACROSS)
        go_to_line(ui, lines.cursor + (motion == MOTION_PAGE ? steps * ui->page : steps));
    else if (line->has_children && line->is_open == (steps < 0))
        tree_set_open(ui, line, steps > 0);
    else if (steps > 0)
        go_to_line(ui, lines.cursor + line->has_children);
    else if (line->metric->node->parent)
        ui->tree.cursor = line->metric->node->parent;
}

static void dump(struct ui *ui, struct report *report)
{
    const struct subject subject = find_subject(ui);

    if (!subject.table || subject.table == ui->shown.measured) {
        dump_table(ui, report);
        return;
    }

    struct table table = *subject.table;

    findings_add(&ui->canvas.arena, &table, ui->playhead.history);
    report_write(report, &table, REPORT_SUMMARY);
}

const struct view tree_view = {
    .name = "Top-down",
    .shows_table = true,
    .key_sets = KEYS_TREE,
    .request = request_lines,
    .draw = draw,
    .move = move,
    .dump = dump,
};
