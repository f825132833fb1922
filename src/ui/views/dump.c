/* Writing what is shown to a file. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "percore/base/text.h"
#include "percore/base/user.h"
#include "percore/metric/findings/findings.h"
#include "percore/store/store.h"
#include "ui/actions/actions.h"
#include "ui/widgets/widgets.h"

bool dump_table(struct ui *ui, struct report *report, UNUSED struct error *error)
{
    struct table table = *ui->scene.table;

    table.finding_count = 0;
    findings_add(&ui->canvas.arena, &table, ui->scene.history);
    report_write(report, &table, REPORT_SUMMARY);
    return true;
}

/* Every sample that the history still has of the points in sight. */
bool dump_intervals(struct ui *ui, struct report *report, struct error *error)
{
    const struct scene *const scene = &ui->scene;
    const struct history *const history = scene->history;
    const int count = points_to_show(ui, ui->points_wanted);
    const int first = trend_first_in_sight(&scene->trend, count);
    struct snapshot from = {0}, to = {0};

    if (!scene->trend.count || !ui->points_wanted)
        return dump_table(ui, report, error);

    const uint64_t start_ns = scene->trend.points[MAX(first, 0)]->from_ns;
    const uint64_t end_ns = scene->trend.points[MIN(first + count, scene->trend.count) - 1]->to_ns;

    history->at(history, MAX(start_ns, history->span(history).oldest_ns), &from);
    while (history->next(history, from.time_ns, &to) && to.time_ns <= end_ns) {
        const struct bound_group *const group = schema_find_group(to.schema, scene->group->name);
        struct arena arena = {0};
        struct table *const table = table_build(&arena, &from, &to, group, scene->by);

        findings_add(&arena, table, history);
        report_write(report, table, REPORT_INTERVAL);
        arena_free(&arena);
        snapshot_copy(&from, &to);
    }
    snapshot_free(&from);
    snapshot_free(&to);
    return report->tables_written || dump_table(ui, report, error);
}

static bool write_file(struct ui *ui, const char *path, struct error *error)
{
    /* A pipe without a reader must not stop the screen. */
    struct report report = {user_create(path, O_TRUNC | O_NONBLOCK, error),
                            .format = format_of_path(path)};

    if (!report.stream)
        return false;

    bool written =
        views[ui->view]->dump(ui, &report, error) &&
        (report_flush(&report) || error_set(error, STATUS_BAD_INPUT, "%s", strerror(errno)));

    if (fclose(report.stream) != 0 && written)
        written = error_set(error, STATUS_BAD_INPUT, "%s", strerror(errno));
    if (!written)
        return error_prefix(error, "cannot write '%s': ", path);

    char resolved[PATH_MAX];

    ui_say(ui, ROLE_GOOD, "Wrote %s", realpath(path, resolved) ? resolved : path);
    return true;
}

const char *dump_expand_path(struct ui *ui, const char *name, struct error *error)
{
    const char *const path = report_expand_path(&ui->canvas.arena, name, error);

    return path && text_starts_with(path, "~/") && user_home()
               ? canvas_printf(&ui->canvas, "%s%s", user_home(), path + 1)
               : path;
}

const char *dump_default_name(struct ui *ui, const char *extension)
{
    const time_t now = time(NULL);
    struct tm parts;
    char name[64];

    strftime(name, sizeof(name), "percore-%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    return canvas_printf(&ui->canvas, "%s.%s", name, extension);
}

static bool dump(struct ui *ui, const char *name, struct error *error)
{
    struct arena *const arena = &ui->canvas.arena;
    const char *const path = dump_expand_path(ui, name, error);
    struct stat status;

    if (!path)
        return false;
    if (store_is_recording(path))
        return error_set(error, STATUS_BAD_INPUT, "%s is a recording; choose another name", path);
    if (!user_stat(path, &status) || !S_ISREG(status.st_mode))
        return write_file(ui, path, error);
    dialog_offer(dialog_open(ui, DIALOG_QUESTION, "Dump",
                             arena_printf(arena, "%s exists. Replace it?", path), write_file),
                 path);
    return true;
}

void act_dump(struct ui *ui, UNUSED int argument)
{
    const char *const hint =
        ui->view == VIEW_OUTPUT
            ? "The output is written as it came."
            : "The name decides the format: .csv, .json, .md, or else boxed text.";

    dialog_offer(dialog_open(ui, DIALOG_PROMPT, "Dump to", hint, dump),
                 dump_default_name(ui, "txt"));
}
