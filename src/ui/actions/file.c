/* Actions that play a file, go to a time, and save the live history as a recording. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "actions.h"
#include "percore/base/text.h"
#include "percore/base/user.h"
#include "percore/store/store.h"

#define SLOWEST_SPEED (1.0 / 1024)
#define FASTEST_SPEED 4096.0

void ui_start_showing(struct ui *ui)
{
    const struct origin *const origin = ui->session.schema->origin;
    const enum by by = origin && !origin->supports_by[ui->scene.by] ? origin->finest : ui->scene.by;
    const struct bound_group *const group = &ui->session.schema->groups[0];

    scene_free(&ui->scene);
    ui->scene = (struct scene){
        .by = by,
        .kind = group->metric_count || !ui->session.playback ? ROW_METRIC : ROW_EVENT,
        .history = session_history(&ui->session),
        .replays = ui->session.playback,
    };
    scene_show_group(&ui->scene, group->group->name);
    ui_follow_playback(ui);
}

void ui_follow_playback(struct ui *ui)
{
    struct playback *const playback = ui->session.playback;

    if (!playback)
        return;
    if (playback->playhead_ns != ui->scene.current.time_ns)
        playback_move(playback, ui->scene.current.time_ns);
    ui->scene.paused |= playback_is_at_end(playback);
    playback->playing = !ui->scene.paused;
    session_follow_playback(&ui->session);
}

void act_play(struct ui *ui, int argument)
{
    if (playback_is_at_end(ui->session.playback))
        playback_move(ui->session.playback, 0);
    act_pause(ui, argument);
}

void act_speed(struct ui *ui, int direction)
{
    struct playback *const playback = ui->session.playback;

    playback_set_speed(playback,
                       fmin(fmax(ldexp(playback->speed, direction), SLOWEST_SPEED), FASTEST_SPEED));
}

void act_edge(struct ui *ui, int direction)
{
    const struct history *const history = ui->scene.history;

    scene_seek(&ui->scene, direction < 0 ? 0 : history->span(history).newest_ns);
}

/* The first time since the start at which local clocks showed "HH:MM" or "HH:MM:SS". */
static bool parse_time_of_day(const char *text, double start_unix_s, uint64_t *time_ns,
                              struct error *error)
{
    const time_t start = (time_t)start_unix_s;
    struct tm wanted = {0}, day;
    const char *rest = strptime(text, "%H:%M", &wanted);

    if (rest && *rest)
        rest = strptime(rest, ":%S", &wanted);
    if (!rest || *rest)
        return error_set(error, STATUS_BAD_INPUT, "'%s' is no time of day, such as 03:15", text);
    if (!start || !localtime_r(&start, &day))
        return error_set(error, STATUS_BAD_INPUT, "the file does not tell when it was made");
    for (time_t found = 0; found < start && found != -1; day.tm_mday++) {
        struct tm parts = {wanted.tm_sec, wanted.tm_min, wanted.tm_hour, day.tm_mday,
                           day.tm_mon,    day.tm_year,   .tm_isdst = -1};

        found = mktime(&parts);
        *time_ns = (uint64_t)(fmax((double)found - start_unix_s, 0) * NS_PER_S);
    }
    return true;
}

static bool seek(struct ui *ui, const char *text, struct error *error)
{
    const struct history *const history = ui->scene.history;
    const uint64_t newest_ns = history->span(history).newest_ns;
    uint64_t time_ns = 0;

    if (strchr(text, ':')
            ? !parse_time_of_day(text, ui->session.schema->start_unix_s, &time_ns, error)
            : strcmp(text, "0") != 0 && !duration_parse(text, &time_ns, error))
        return false;
    if (time_ns > newest_ns + ui->session.interval_ns)
        return error_set(error, STATUS_BAD_INPUT, "that is after the newest sample, at %s",
                         ui_time_text(ui, newest_ns));
    scene_seek(&ui->scene, history_nearest_ns(history, time_ns));
    return true;
}

void act_seek(struct ui *ui, UNUSED int argument)
{
    if (schema_has_time(ui->session.schema))
        dialog_open(ui, DIALOG_PROMPT, "Go to time",
                    "From the start, such as 90, 1.5m or 2h; or a time of day, such as 03:15.",
                    seek);
    else
        ui_say(ui, ROLE_WARNING, "The file tells no times");
}

/* An entry starts with the run's number. */
static bool show_run(struct ui *ui, const char *text, struct error *error)
{
    const struct store *const store = ui->session.playback->store;
    const uint64_t number = strtoull(text, NULL, 10);

    if (number < 1 || number > store->run_count)
        return error_set(error, STATUS_BAD_INPUT, "the runs are numbered 1 to %zu",
                         store->run_count);
    playback_choose_run(ui->session.playback, &store->runs[number - 1]);
    session_follow_playback(&ui->session);
    ui_start_showing(ui);
    return true;
}

void act_run(struct ui *ui, UNUSED int argument)
{
    const struct store *const store = ui->session.playback->store;
    struct dialog *const dialog =
        dialog_open(ui, DIALOG_PROMPT, "Run", "Type to search the file's runs.", show_run);

    for (size_t i = 0; i < store->run_count; i++)
        dialog_add(dialog, canvas_printf(&ui->canvas, "%zu", i + 1), store->runs[i].label);
    dialog_match(dialog);
}

static bool write_recording(struct ui *ui, const char *path, struct error *error)
{
    struct recorder *const recorder = recorder_open(path, true, error);

    if (!recorder)
        return false;
    recorder_follow(recorder, ui->scene.history);

    const struct recorder_progress tally = recorder_close(recorder);

    *error = tally.failure;
    if (!error->status)
        ui_say(ui, ROLE_GOOD, "Saved %ju samples in %s; percore view opens it",
               (uintmax_t)tally.snapshots - 1, path);
    return !error->status;
}

static bool save(struct ui *ui, const char *name, struct error *error)
{
    const char *const path = dump_expand_path(ui, name, error);
    struct stat status;

    if (!path)
        return false;
    if (!user_stat(path, &status))
        return write_recording(ui, path, error);
    /* A pipe without a reader would stop the screen. */
    if (!S_ISREG(status.st_mode))
        return error_set(error, STATUS_BAD_INPUT, "%s is not a file", path);
    dialog_offer(dialog_open(ui, DIALOG_QUESTION, "Save",
                             canvas_printf(&ui->canvas, "%s exists. Replace it?", path),
                             write_recording),
                 path);
    return true;
}

void act_save(struct ui *ui, UNUSED int argument)
{
    dialog_offer(dialog_open(ui, DIALOG_PROMPT, "Save a recording to",
                             "It gets every sample that is still in memory.", save),
                 dump_default_name(ui, "percore"));
}
