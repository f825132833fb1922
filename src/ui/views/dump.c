#include "dump.h"

#include <math.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "percore/report/grid.h"
#include "percore/report/json.h"
#include "percore/report/output/overview.h"
#include "ui/model/breakdown/shown_keys.h"
#include "ui/widgets/format.h"
#include "ui/widgets/plot.h"

/* An overview's timelines cover the shown window, and at least so much time up to its end. */
#define SHORTEST_OVERVIEW_NS (600 * NS_PER_S)

static bool has_overview(const struct report *report)
{
    return output_formats[report->format].write_timeline;
}

static void write_overview(struct ui *ui, struct report *report, const struct table *table)
{
    const struct cpuset cpus = cpuset_from_list(&table->cpus);
    const struct period window = {table->from_ns, table->to_ns};
    struct overview overview = {
        report,
        &ui->narrowing.history,
        table->by,
        ui->selection.group->name,
        &cpus,
        .from_ns = MIN(window.from_ns, window.to_ns - MIN(window.to_ns, SHORTEST_OVERVIEW_NS))};

    overview_write(&overview, window);
    overview_free(&overview);
}

static void write_with_findings(struct ui *ui, struct report *report, struct table table)
{
    table.finding_count = 0;
    findings_add(&ui->canvas.arena, &table, ui->playhead.history);
    report_write(report, &table, REPORT_SUMMARY);
    if (has_overview(report) && !table.region)
        write_overview(ui, report, &table);
}

void dump_table(struct ui *ui, struct report *report)
{
    write_with_findings(ui, report, *ui->shown.table);
}

static void write_intervals(struct ui *ui, struct report *report)
{
    const struct history *const history = &ui->narrowing.history;
    const struct plot plot = plot_open(ui, shown_cursor_row(&ui->shown), ui->points_wanted);
    const int last = MIN(plot.first + plot.count, ui->trend.count) - 1;
    const uint64_t start_ns = trend_at(&ui->trend, MAX(plot.first, 0))->from_ns;
    const uint64_t end_ns = trend_at(&ui->trend, last)->to_ns;
    struct snapshot from = {0}, to = {0};

    history->at(history, MAX(start_ns, history->span(history).oldest_ns), &from);
    while (history->next(history, from.time_ns, &to) && to.time_ns <= end_ns) {
        const struct bound_group *const group =
            schema_find_group(to.schema, ui->selection.group->name);
        struct arena arena = {0};
        struct table *const table = table_build(&arena, &from, &to, group, ui->selection.by);

        findings_add(&arena, table, ui->playhead.history);
        report_write(report, table, REPORT_INTERVAL);
        arena_free(&arena);
        snapshot_copy(&from, &to);
    }
    snapshot_free(&from);
    snapshot_free(&to);
}

void dump_intervals(struct ui *ui, struct report *report)
{
    if (!has_overview(report) && ui->trend.count && ui->points_wanted && ui->shown.row_count)
        write_intervals(ui, report);
    if (!report->tables_written)
        dump_table(ui, report);
}

static void write_key_intervals(struct ui *ui, struct report *report)
{
    const struct history *const history = ui->playhead.history;
    const struct plot plot = plot_open(ui, shown_cursor_row(&ui->shown), ui->points_wanted);
    const struct cpuset cpus = cpuset_from_list(&ui->shown.table->cpus);
    const struct key_table_request request = {ui_key_kind(ui), ui->top ?: DEFAULT_TOP_KEYS,
                                              .cpus = &cpus};
    uint64_t reached_ns = 0;

    for (int i = MAX(plot.first, 0); i < MIN(plot.first + plot.count, ui->trend.count); i++) {
        const struct trend_point *const point = trend_at(&ui->trend, i);
        const struct bound_group *const group =
            schema_find_group(history_schema_at(history, point->to_ns), ui->selection.group->name);
        struct arena arena = {0};
        const struct table *const table =
            group ? table_keys_build(&arena, history, (struct period){point->from_ns, point->to_ns},
                                     group, &request)
                  : NULL;

        if (table && table->from_ns >= reached_ns) { /* A breakdown may span several points. */
            report_write(report, table, REPORT_INTERVAL);
            reached_ns = table->to_ns;
        }
        arena_free(&arena);
    }
}

void dump_key_intervals(struct ui *ui, struct report *report)
{
    if (!has_overview(report))
        write_key_intervals(ui, report);
    if (!report->tables_written)
        dump_table(ui, report);
}

static json_t *id_or_null(int32_t id)
{
    return id ? json_integer(id) : json_null();
}

/* Returns the CPU that a key used most, or the one on which a sleeping thread last ran. */
static json_t *cpu_of(const struct table *table, const struct key_line *line,
                      const struct live_thread *thread)
{
    const struct column *const column =
        line->column == NO_COLUMN ? NULL : &table->columns[line->column];
    size_t most = 0;

    if (!column || !column->cpus.count)
        return thread ? json_integer(thread->stat.last_cpu) : json_null();
    for (size_t i = 1; i < column->cpus.count; i++)
        most = column->cpu_amounts[i] > column->cpu_amounts[most] ? i : most;
    return json_integer(column->cpus.cpus[most]);
}

/* A thread without counts had no time, unless its counts may stand under `other`. */
static json_t *share_of(const struct shown_keys *keys, const struct key_line *line)
{
    if (line->column == NO_COLUMN)
        return keys_have_other(keys) ? json_null() : json_real(0);

    const double percent = keys_busy_percent(keys, line->column);

    return isnan(percent) ? json_null() : json_real(percent);
}

static json_t *describe_line(struct ui *ui, const struct shown_keys *keys,
                             const struct key_line *line)
{
    struct arena *const arena = &ui->canvas.arena;
    const struct key *const key = line->key;
    const struct live_thread *const thread = keys_certain_thread(ui, line);
    const bool ran = line->column != NO_COLUMN;
    const char *const name = key->kind == KEY_THREAD    ? key->name
                             : key->kind == KEY_PROCESS ? key->command
                                                        : line->name;
    json_t *const metrics = must_have(json_object());
    bool is_estimate = false;

    for (size_t i = 0; i < keys->shown.row_count; i++) {
        const struct row *const row = keys->shown.rows[i].values;
        const struct cell *const cell = ran ? &row->cells[line->column] : NULL;

        is_estimate |= cell && cell_is_estimate(cell);
        json_object_set_new(metrics, text_valid(arena, row->name),
                            cell && cell->absence == PRESENT ? json_real(cell->value)
                                                             : json_null());
    }
    return must_have(json_pack(
        "{so so ss so so so so sb so}", "thread", id_or_null(key->tid), "process",
        id_or_null(key->pid), "name", text_valid(arena, name), "cpu",
        cpu_of(keys->shown.measured, line, thread), "share", share_of(keys, line), "state",
        thread ? json_string(text_valid(arena, arena_printf(arena, "%c", thread->stat.state)))
               : json_null(),
        "affinity", thread ? json_string(thread->affinity) : json_null(), "estimate", is_estimate,
        "metrics", metrics));
}

static void add_value(struct grid *grid, const json_t *value)
{
    if (json_is_number(value))
        grid_add_number(grid, json_number_value(value));
    else if (json_is_boolean(value))
        grid_add_text(grid, json_is_true(value) ? "yes" : "no");
    else
        grid_add_text(grid, json_string_value(value) ?: "");
}

/* Each line becomes a JSON object, and a row of the grid with the same values. As `other` and
 * `idle` are no threads, only the JSON has them, in a list of their own. */
static void write_tasks(struct ui *ui, const struct shown_keys *keys, struct report *report)
{
    static const char *const fields[] = {"thread", "process", "name",     "cpu",
                                         "share",  "state",   "affinity", "estimate"};
    const struct shown_table *const shown = &keys->shown;
    struct arena *const arena = &ui->canvas.arena;
    struct grid grid = {
        .arena = arena, .column_count = COUNT_OF(fields) + shown->row_count, .label_count = 1};
    json_t *const threads = must_have(json_array()), *const rest = must_have(json_array());
    const char *const host = text_valid(arena, session_schema(&ui->session)->machine->host);
    json_t *const whole = must_have(
        json_pack("{si ss ss ss so so}", "version", JSON_FORMAT_VERSION, "type", "threads", "host",
                  host, "by", by_names[keys->query.by], "threads", threads, "rest", rest));

    grid_add_row(&grid, "");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        grid_add_text(&grid, fields[i]);
    for (size_t i = 0; i < shown->row_count; i++)
        grid_add_text(&grid, shown->rows[i].values->name);
    for (int i = 0; i < keys->line_count; i++) {
        json_t *const object = describe_line(ui, keys, &keys->lines[i]);

        json_array_append_new(key_line_is_named(&keys->lines[i]) ? threads : rest, object);
        if (!key_line_is_named(&keys->lines[i]))
            continue;
        grid_add_row(&grid, "");
        for (size_t j = 0; j < COUNT_OF(fields); j++)
            add_value(&grid, json_object_get(object, fields[j]));
        for (size_t j = 0; j < shown->row_count; j++)
            add_value(&grid, json_object_get(json_object_get(object, "metrics"),
                                             text_valid(arena, shown->rows[j].values->name)));
    }
    if (report->format == FORMAT_JSON)
        json_write_line(whole, report->stream);
    else
        report_write_list(report, &grid);
    json_decref(whole);
}

void dump_tasks(struct ui *ui, struct report *report)
{
    keys_forget(ui); /* While paused, the states and affinities may be old. */
    do
        ui->windows.is_adding_up = false;
    while (!keys_window(ui, ui_key_kind(ui)) && ui->windows.is_adding_up);

    const struct shown_keys *const keys = keys_for_view(ui);
    const bool is_of_code = keys->query.by == BY_FUNCTION || keys->query.by == BY_REGION;
    const struct table *const table = is_of_code ? keys_table_of_lines(ui, keys) : NULL;

    if (table && has_overview(report))
        write_with_findings(ui, report, *table);
    else if (table)
        report_write(report, table, REPORT_SUMMARY);
    else
        write_tasks(ui, keys, report);
    if (!table && has_overview(report))
        dump_table(ui, report);
}
