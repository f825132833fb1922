#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "percore/base/text.h"
#include "percore/base/user.h"
#include "ui/views/view.h"

static const char *default_name(struct ui *ui, const char *extension)
{
    const time_t now = time(NULL);
    struct tm parts;
    char name[64];

    strftime(name, sizeof(name), "percore-%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    return canvas_printf(&ui->canvas, "%s.%s", name, extension);
}

/* Expands % codes and a leading "~/". Returns NULL for a bad % code. */
static const char *expand_path(struct ui *ui, const char *name, struct error *error)
{
    const char *const path = report_expand_path(&ui->canvas.arena, name, error);

    return path && text_starts_with(path, "~/") && user_home()
               ? canvas_printf(&ui->canvas, "%s%s", user_home(), path + 1)
               : path;
}

/* Calls `write_file` at once, unless it would replace a regular file. Then it asks first. */
static bool write_or_ask(struct ui *ui, const char *title, const char *path,
                         dialog_accept *write_file, struct error *error)
{
    struct stat status;

    if (!user_stat(path, &status) || !S_ISREG(status.st_mode))
        return write_file(ui, path, error);
    dialog_open(&ui->dialog, DIALOG_QUESTION, title,
                canvas_printf(&ui->canvas, "%s exists. Replace it?", path), path, write_file);
    return true;
}

static bool write_dump(struct ui *ui, const char *path, struct error *error)
{
    /* Without O_NONBLOCK, opening a pipe that has no reader would freeze the screen. */
    struct report report = {user_create(path, O_TRUNC | O_NONBLOCK, error),
                            .format = format_of_path(path)};
    char resolved[PATH_MAX];

    if (!report.stream)
        return false;
    ui->selection.view->dump(ui, &report);

    const bool written = report_finish(&report);
    const int write_errno = errno;

    if (fclose(report.stream) != 0 || !written)
        return error_set(error, STATUS_BAD_INPUT, "cannot write '%s': %s", path,
                         strerror(written ? errno : write_errno));
    ui_say(ui, ROLE_GOOD, "Wrote %s", realpath(path, resolved) ? resolved : path);
    return true;
}

static bool dump(struct ui *ui, const char *name, struct error *error)
{
    const char *const path = expand_path(ui, name, error);

    if (path && store_is_recording(path))
        return error_set(error, STATUS_BAD_INPUT, "%s is a recording; choose another name", path);
    return path && write_or_ask(ui, "Dump", path, write_dump, error);
}

void act_dump(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Dump to",
                ui->selection.view->dump_hint
                    ?: "The name decides the format: .csv, .json, .md, .html, or else boxed text.",
                default_name(ui, "txt"), dump);
}

static bool write_recording(struct ui *ui, const char *path, struct error *error)
{
    struct recorder *const recorder = recorder_open(path, true, error);

    if (!recorder)
        return false;
    recorder_follow(recorder, ui->playhead.history);

    const struct recorder_progress progress = recorder_close(recorder);

    *error = progress.failure;
    if (!error->status)
        ui_say(ui, ROLE_GOOD, "Saved %ju samples in %s; percore view opens it",
               (uintmax_t)progress.snapshots - 1, path);
    return !error->status;
}

static bool save(struct ui *ui, const char *name, struct error *error)
{
    const char *const path = expand_path(ui, name, error);
    struct stat status;

    /* Opening a pipe that has no reader would freeze the screen. */
    if (path && user_stat(path, &status) && !S_ISREG(status.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "%s is not a file", path);
    return path && write_or_ask(ui, "Save", path, write_recording, error);
}

void act_save(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Save a recording to",
                "It gets every sample that is still in memory.", default_name(ui, "percore"), save);
}
