/* The listed threads in each output format. */
#include <math.h>
#include <string.h>

#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/report/grid.h"
#include "percore/report/plain.h"
#include "ui/widgets/widgets.h"

static const char *const keys[] = {"thread", "process", "name",    "cpu",
                                   "share",  "state",   "affinity"};

static void write_json(struct ui *ui, struct task_rows rows, FILE *stream)
{
    struct arena *const arena = &ui->canvas.arena;
    json_t *const threads = must_have(json_array());

    for (struct proc_task **task = rows.tasks; task < rows.tasks + rows.count; task++)
        json_array_append_new(
            threads,
            must_have(json_pack(
                "{si si ss si so ss# ss}", keys[0], (*task)->thread, keys[1], (*task)->process,
                keys[2], text_valid(arena, (*task)->name), keys[3], (int)(*task)->cpu, keys[4],
                isnan((*task)->share) ? json_null() : json_real((*task)->share), keys[5],
                &(*task)->state, 1, keys[6], text_valid(arena, task_affinity(&ui->tasks, *task)))));

    json_t *const line = must_have(
        json_pack("{si ss ss so}", "version", 1, "type", "threads", "host",
                  text_valid(arena, ui->session.schema->machine->host), "threads", threads));

    json_write_line(line, stream);
    json_decref(line);
}

static struct grid make_grid(struct ui *ui, struct task_rows rows)
{
    struct grid grid = {
        .arena = &ui->canvas.arena, .column_count = COUNT_OF(keys), .label_count = 1};

    grid_add_row(&grid, "");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        grid_add_text(&grid, keys[i]);
    for (struct proc_task **task = rows.tasks; task < rows.tasks + rows.count; task++) {
        grid_add_row(&grid, "");
        grid_add_number(&grid, (*task)->thread);
        grid_add_number(&grid, (*task)->process);
        grid_add_text(&grid, (*task)->name);
        grid_add_number(&grid, (*task)->cpu);
        if (isnan((*task)->share))
            grid_add_text(&grid, "");
        else
            grid_add_number(&grid, (*task)->share);
        grid_add_text(&grid, arena_strndup(grid.arena, &(*task)->state, 1));
        grid_add_text(&grid, task_affinity(&ui->tasks, *task));
    }
    return grid;
}

static void write_csv(const struct grid *grid, FILE *stream)
{
    for (const struct grid_row *row = grid->rows; row < grid->rows + grid->row_count; row++)
        for (size_t i = 0; i < grid->column_count; i++)
            fprintf(stream, "%s%c", csv_quote(grid->arena, row->cells[i].text),
                    i + 1 < grid->column_count ? ',' : '\n');
}

bool dump_tasks(struct ui *ui, struct report *report, UNUSED struct error *error)
{
    const struct task_rows rows = tasks_listed(ui);
    const struct grid grid = make_grid(ui, rows);

    if (report->format == FORMAT_JSON)
        write_json(ui, rows, report->stream);
    else if (report->format == FORMAT_CSV)
        write_csv(&grid, report->stream);
    else if (report->format == FORMAT_MARKDOWN)
        grid_write_markdown(&grid, report->stream);
    else
        grid_write_boxes(&grid, 0, report->stream);
    return true;
}
