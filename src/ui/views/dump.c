#include "dump.h"

#include <math.h>
#include <sys/param.h>

#include "percore/base/text.h"
#include "percore/metric/findings/findings.h"
#include "percore/report/grid.h"
#include "percore/report/plain.h"
#include "ui/widgets/plot.h"

static const char *const task_keys[] = {"thread", "process", "name",    "cpu",
                                        "share",  "state",   "affinity"};

bool dump_table(struct ui *ui, struct report *report)
{
    struct table table = *ui->shown.table;

    table.finding_count = 0;
    findings_add(&ui->canvas.arena, &table, ui->playhead.history);
    report_write(report, &table, REPORT_SUMMARY);
    return true;
}

bool dump_intervals(struct ui *ui, struct report *report)
{
    if (!ui->trend.count || !ui->points_wanted || !ui->shown.row_count)
        return dump_table(ui, report);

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
    return report->tables_written || dump_table(ui, report);
}

static void write_tasks_json(struct ui *ui, FILE *stream, struct proc_task *const *tasks, int count)
{
    struct arena *const arena = &ui->canvas.arena;
    json_t *const threads = must_have(json_array());
    const char *const host = text_valid(arena, session_schema(&ui->session)->machine->host);
    json_t *const line = must_have(json_pack("{si ss ss so}", "version", 1, "type", "threads",
                                             "host", host, "threads", threads));

    for (int i = 0; i < count; i++) {
        struct proc_task *const task = tasks[i];
        json_t *const thread = json_pack(
            "{si si ss si so ss# ss}", task_keys[0], task->thread, task_keys[1], task->process,
            task_keys[2], text_valid(arena, task->name), task_keys[3], (int)task->cpu, task_keys[4],
            isnan(task->share) ? json_null() : json_real(task->share), task_keys[5], &task->state,
            1, task_keys[6], text_valid(arena, task_affinity(&ui->tasks, task)));

        json_array_append_new(threads, must_have(thread));
    }
    json_write_line(line, stream);
    json_decref(line);
}

static void write_csv(const struct grid *grid, FILE *stream)
{
    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++)
        for (size_t i = 0; i < grid->column_count; i++)
            fprintf(stream, "%s%c", csv_quote(grid->arena, row->cells[i].text),
                    i + 1 < grid->column_count ? ',' : '\n');
}

void dump_tasks(struct ui *ui, struct report *report, struct proc_task *const *tasks, int count)
{
    struct grid grid = {
        .arena = &ui->canvas.arena, .column_count = COUNT_OF(task_keys), .label_count = 1};

    grid_add_row(&grid, "");
    for (size_t i = 0; i < COUNT_OF(task_keys); i++)
        grid_add_text(&grid, task_keys[i]);
    for (int i = 0; i < count; i++) {
        grid_add_row(&grid, "");
        grid_add_number(&grid, tasks[i]->thread);
        grid_add_number(&grid, tasks[i]->process);
        grid_add_text(&grid, tasks[i]->name);
        grid_add_number(&grid, tasks[i]->cpu);
        if (isnan(tasks[i]->share))
            grid_add_text(&grid, "");
        else
            grid_add_number(&grid, tasks[i]->share);
        grid_add_text(&grid, arena_strndup(grid.arena, &tasks[i]->state, 1));
        grid_add_text(&grid, task_affinity(&ui->tasks, tasks[i]));
    }
    if (report->format == FORMAT_JSON)
        write_tasks_json(ui, report->stream, tasks, count);
    else if (report->format == FORMAT_CSV)
        write_csv(&grid, report->stream);
    else if (report->format == FORMAT_MARKDOWN)
        grid_write_markdown(&grid, report->stream);
    else
        grid_write_boxes(&grid, 0, report->stream);
}
