#include "dump.h"

#include <math.h>
#include <sys/param.h>

#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "percore/report/grid.h"
#include "percore/report/json.h"
#include "ui/widgets/plot.h"

void dump_table(struct ui *ui, struct report *report)
{
    struct table table = *ui->shown.table;

    table.finding_count = 0;
    findings_add(&ui->canvas.arena, &table, ui->playhead.history);
    report_write(report, &table, REPORT_SUMMARY);
}

static void write_intervals(struct ui *ui, struct report *report)
{
    const struct history *const history = ui->playhead.history;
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

        findings_add(&arena, table, history);
        report_write(report, table, REPORT_INTERVAL);
        arena_free(&arena);
        snapshot_copy(&from, &to);
    }
    snapshot_free(&from);
    snapshot_free(&to);
}

void dump_intervals(struct ui *ui, struct report *report)
{
    if (ui->trend.count && ui->points_wanted && ui->shown.row_count)
        write_intervals(ui, report);
    if (!report->tables_written)
        dump_table(ui, report);
}

/* Each thread becomes a JSON object, and a row of the grid with the same values. */
void dump_tasks(struct ui *ui, struct report *report, struct proc_task *const *tasks, int count)
{
    static const char *const keys[] = {"thread", "process", "name",    "cpu",
                                       "share",  "state",   "affinity"};
    struct arena *const arena = &ui->canvas.arena;
    struct grid grid = {.arena = arena, .column_count = COUNT_OF(keys), .label_count = 1};
    json_t *const threads = must_have(json_array());
    const char *const host = text_valid(arena, session_schema(&ui->session)->machine->host);
    json_t *const line = must_have(json_pack("{si ss ss so}", "version", JSON_FORMAT_VERSION,
                                             "type", "threads", "host", host, "threads", threads));

    grid_add_row(&grid, "");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        grid_add_text(&grid, keys[i]);
    for (struct proc_task *const *task = tasks; task < tasks + count; task++) {
        json_t *const thread = must_have(json_pack(
            "{si si ss si so ss# ss}", keys[0], (*task)->thread, keys[1], (*task)->process, keys[2],
            text_valid(arena, (*task)->name), keys[3], (int)(*task)->cpu, keys[4],
            isnan((*task)->share) ? json_null() : json_real((*task)->share), keys[5],
            &(*task)->state, 1, keys[6], text_valid(arena, task_affinity(&ui->tasks, *task))));

        grid_add_row(&grid, "");
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            const json_t *const value = json_object_get(thread, keys[i]);

            if (json_is_number(value))
                grid_add_number(&grid, json_number_value(value));
            else
                grid_add_text(&grid, json_string_value(value) ?: "");
        }
        json_array_append_new(threads, thread);
    }
    if (report->format == FORMAT_JSON)
        json_write_line(line, report->stream);
    else if (output_formats[report->format].write_grid)
        output_formats[report->format].write_grid(&grid, report->stream);
    else
        grid_write_boxes(&grid, 0, report->stream);
    json_decref(line);
}
