#include "window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "path.h"
#include "percore/store/time_of_day.h"
#include "ui/model/update.h"
#include "ui/views/view.h"
#include "ui/widgets/describe.h"

#define SLOWEST_SPEED (1.0 / 1024)
#define FASTEST_SPEED 4096.0

enum {
    LEAP_SAMPLES = 10,
};

void act_pause(struct ui *ui, UNUSED int argument)
{
    if (ui->playhead.in_file && playhead_is_at_end(&ui->playhead))
        ui_seek(ui, 0);
    if (ui->playhead.paused)
        ui_resume(ui);
    else
        ui_step(ui, 0);
}

static void say_if_stuck(struct ui *ui, uint64_t from_ns, int direction)
{
    if (ui->playhead.current.time_ns == from_ns)
        ui_say(ui, ROLE_TEXT,
               direction < 0 ? "This is the oldest sample that is kept"
                             : "This is the newest sample; p resumes");
}

void act_step(struct ui *ui, int direction)
{
    const uint64_t from_ns = ui->playhead.current.time_ns;

    ui_step(ui, direction);
    say_if_stuck(ui, from_ns, direction);
}

/* Aims half an interval beyond the wanted sample, because samples come a little early or late. */
void act_leap(struct ui *ui, int direction)
{
    const uint64_t from_ns = ui->playhead.current.time_ns;
    const uint64_t interval_ns = session_interval_ns(&ui->session);
    const uint64_t length_ns = MAX(LEAP_SAMPLES * interval_ns, NS_PER_S);
    const uint64_t aim_ns = from_ns + interval_ns / 2;

    ui_seek(ui, direction > 0 ? aim_ns + length_ns : aim_ns - MIN(length_ns, aim_ns));
    say_if_stuck(ui, from_ns, direction);
}

void act_edge(struct ui *ui, int direction)
{
    ui_seek(ui, direction < 0 ? 0 : playhead_newest_ns(&ui->playhead));
}

static bool seek(struct ui *ui, const char *text, struct error *error)
{
    const uint64_t newest_ns = playhead_newest_ns(&ui->playhead);
    struct occurrences found = {0};

    if (is_time_of_day(text)
            ? !time_of_day_find(text, ui->playhead.history, 0, &found, error)
            : strcmp(text, "0") != 0 && !duration_parse(text, &found.first_ns, error))
        return false;
    if (found.first_ns > newest_ns + session_interval_ns(&ui->session))
        return error_set(error, STATUS_BAD_INPUT, "that is after the newest sample, at %s",
                         sample_time_text(ui, newest_ns));
    ui_seek(ui, history_nearest_ns(ui->playhead.history, found.first_ns));
    return true;
}

void act_seek(struct ui *ui, UNUSED int argument)
{
    if (schema_has_time(session_schema(&ui->session)))
        dialog_open(&ui->dialog, DIALOG_PROMPT, "Go to time",
                    "From the start, such as 90, 1.5m or 2h; or a time of day, such as 03:15.", "",
                    seek);
    else
        ui_say(ui, ROLE_WARNING, "The file tells no times");
}

void act_speed(struct ui *ui, int direction)
{
    struct playback *const playback = ui->session.playback;

    playback->speed = fmin(fmax(ldexp(playback->speed, direction), SLOWEST_SPEED), FASTEST_SPEED);
    playback->due_ns = 0;
}

static bool show_run(struct ui *ui, const char *text, struct error *error)
{
    struct playback *const playback = ui->session.playback;
    const uint64_t number = strtoull(text, NULL, 10);

    if (number < 1 || number > playback->store->run_count)
        return error_set(error, STATUS_BAD_INPUT, "the runs are numbered 1 to %zu",
                         playback->store->run_count);
    playback_choose_run(playback, &playback->store->runs[number - 1]);
    ui_show_run(ui, playback->history);
    return true;
}

static void list_runs(struct ui *ui)
{
    const struct store *const store = ui->session.playback->store;

    for (size_t i = 0; i < store->run_count; i++)
        dialog_add(&ui->dialog, canvas_printf(&ui->canvas, "%zu", i + 1), store->runs[i].label);
}

void act_run(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Run", "Type to search the file's runs.", "", show_run);
    ui->dialog.fill = list_runs;
    dialog_fill(&ui->dialog, ui); /* The runs are at hand, so the box can have its final size. */
}

void act_cumulative(struct ui *ui, UNUSED int argument)
{
    ui->selection.cumulative = !ui->selection.cumulative;
    ui_set_mark(ui, false);
}

void act_mark(struct ui *ui, UNUSED int argument)
{
    const uint64_t now_ns = ui->playhead.current.time_ns;

    if (!ui->selection.marked) {
        ui_set_mark(ui, true);
        ui_say(ui, ROLE_TEXT, "The range starts at %s. %s", sample_time_text(ui, now_ns),
               ui->playhead.paused ? "Step with , and . to move its other end" : "m ends it");
    } else if (!ui->playhead.paused ||
               (!ui->selection.range_ended && ui->selection.mark_ns != now_ns)) {
        ui->selection.range_ended = true;
        ui_step(ui, 0);
        ui_say(ui, ROLE_TEXT, "The range ends at %s. m drops it", sample_time_text(ui, now_ns));
    } else {
        ui_set_mark(ui, false);
    }
}

void act_baseline(struct ui *ui, UNUSED int argument)
{
    if (baseline_is_set(&ui->baseline)) {
        baseline_clear(&ui->baseline);
        ui_rebuild(ui);
    } else if (playhead_is_waiting(&ui->playhead)) {
        ui_say(ui, ROLE_WARNING, "There is no sample yet to take as the baseline");
    } else {
        ui_set_baseline(ui);
        ui_say(ui, ROLE_TEXT,
               "Cells are now changes from this table. %% shows them in percent, b stops");
    }
}

void act_percent(struct ui *ui, UNUSED int argument)
{
    if (!baseline_is_set(&ui->baseline)) {
        ui_say(ui, ROLE_WARNING, "Set a baseline with b first");
        return;
    }
    ui->percent = !ui->percent;
    ui_rebuild(ui);
}

void act_clear(struct ui *ui, UNUSED int argument)
{
    if (ui->selection.view->key_sets & KEYS_TASKS && *ui->selection.listing.search)
        ui->selection.listing.search[0] = '\0';
    else if (ui->selection.view->key_sets & KEYS_OUTPUT && *ui->output.search)
        ui->output.search[0] = '\0';
    else if (cpuset_count(&ui->selection.cpus))
        ui->selection.cpus = (struct cpuset){0};
    else if (ui->path_length)
        act_back_to(ui, ui->path_length - 1);
    else if (ui->selection.marked)
        ui_set_mark(ui, false);
    else if (baseline_is_set(&ui->baseline))
        act_baseline(ui, 0);
    else if (ui->playhead.paused)
        ui_resume(ui);
}

void act_interval(struct ui *ui, int direction)
{
    static const uint64_t steps_ms[] = {1,   2,    5,    10,   20,    50,    100,  200,
                                        500, 1000, 2000, 5000, 10000, 30000, 60000};

    for (size_t i = 0; i < COUNT_OF(steps_ms); i++) {
        const uint64_t next_ns =
            steps_ms[direction > 0 ? i : COUNT_OF(steps_ms) - 1 - i] * NS_PER_MS;

        if (direction > 0 ? next_ns > ui->session.interval_ns : next_ns < ui->session.interval_ns) {
            session_set_interval(&ui->session, next_ns);
            return;
        }
    }
    ui_say(ui, ROLE_TEXT, "For a %s interval, type it after t",
           direction > 0 ? "longer" : "shorter");
}

static bool set_interval(struct ui *ui, const char *text, struct error *error)
{
    uint64_t interval_ns;

    if (!session_parse_interval(text, &interval_ns, error))
        return false;
    session_set_interval(&ui->session, interval_ns);
    return true;
}

void act_ask_interval(struct ui *ui, UNUSED int argument)
{
    dialog_open(&ui->dialog, DIALOG_PROMPT, "Interval", "Such as 500us, 10ms, 0.5, 2s or 1m.", "",
                set_interval);
}
