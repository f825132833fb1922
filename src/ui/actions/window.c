/* Actions that choose the window of time. */
#include <sys/param.h>

#include "actions.h"
#include "percore/base/number.h"

enum {
    LEAP_SAMPLES = 10,
};

void act_pause(struct ui *ui, UNUSED int argument)
{
    if (ui->scene.paused)
        scene_resume(&ui->scene);
    else
        scene_step(&ui->scene, 0);
}

static void say_if_stuck(struct ui *ui, uint64_t from_ns, int direction)
{
    if (ui->scene.current.time_ns == from_ns)
        ui_say(ui, ROLE_TEXT,
               direction < 0 ? "This is the oldest sample that is kept"
                             : "This is the newest sample; p resumes");
}

void act_step(struct ui *ui, int direction)
{
    const uint64_t from_ns = ui->scene.current.time_ns;

    scene_step(&ui->scene, direction);
    say_if_stuck(ui, from_ns, direction);
}

void act_leap(struct ui *ui, int direction)
{
    const uint64_t from_ns = ui->scene.current.time_ns, interval_ns = ui->session.interval_ns;
    const uint64_t length_ns = MAX(LEAP_SAMPLES * interval_ns, NS_PER_S);
    const uint64_t aim_ns = from_ns + interval_ns / 2; /* samples come a little early or late */

    scene_seek(&ui->scene, direction > 0 ? aim_ns + length_ns : aim_ns - MIN(length_ns, aim_ns));
    say_if_stuck(ui, from_ns, direction);
}

void act_cumulative(struct ui *ui, UNUSED int argument)
{
    ui->scene.cumulative = !ui->scene.cumulative;
    scene_set_mark(&ui->scene, false);
}

void act_mark(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;

    if (!scene_is_marked(scene)) {
        scene_set_mark(scene, true);
        ui_say(ui, ROLE_TEXT, "The range starts at %s. %s", ui_time_text(ui, scene->mark.time_ns),
               scene->paused ? "Step with , and . to move its other end" : "m ends it");
    } else if (!scene->paused ||
               (!scene->range_ended && scene->mark.time_ns != scene->current.time_ns)) {
        scene->range_ended = true;
        scene_step(scene, 0);
        ui_say(ui, ROLE_TEXT, "The range ends at %s. m drops it",
               ui_time_text(ui, scene->current.time_ns));
    } else {
        scene_set_mark(scene, false);
    }
}

/* A marked range becomes the baseline, and what follows is compared with it. */
void act_baseline(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;

    if (baseline_is_set(&scene->baseline)) {
        baseline_clear(&scene->baseline);
        scene_rebuild(scene);
    } else if (scene_is_waiting(scene)) {
        ui_say(ui, ROLE_WARNING, "There is no sample yet to take as the baseline");
    } else {
        scene_set_baseline(scene);
        scene_set_mark(scene, false);
        ui_say(ui, ROLE_TEXT,
               "Cells are now changes from this table. %% shows them in percent, b stops");
    }
}

void act_percent(struct ui *ui, UNUSED int argument)
{
    if (!baseline_is_set(&ui->scene.baseline)) {
        ui_say(ui, ROLE_WARNING, "Set a baseline with b first");
        return;
    }
    ui->scene.percent = !ui->scene.percent;
    scene_rebuild(&ui->scene);
}

void act_interval(struct ui *ui, int direction)
{
    static const uint64_t ladder_ms[] = {1,   2,    5,    10,   20,    50,    100,  200,
                                         500, 1000, 2000, 5000, 10000, 30000, 60000};
    struct error error;

    for (size_t i = 0; i < COUNT_OF(ladder_ms); i++) {
        const uint64_t next_ns =
            ladder_ms[direction > 0 ? i : COUNT_OF(ladder_ms) - 1 - i] * NS_PER_MS;

        if (direction > 0 ? next_ns > ui->session.interval_ns : next_ns < ui->session.interval_ns) {
            session_set_interval(&ui->session, next_ns, &error);
            return;
        }
    }
    ui_say(ui, ROLE_TEXT, "For a %s interval, type it after t",
           direction > 0 ? "longer" : "shorter");
}

static bool set_interval(struct ui *ui, const char *text, struct error *error)
{
    uint64_t interval_ns;

    return duration_parse(text, &interval_ns, error) &&
           session_set_interval(&ui->session, interval_ns, error);
}

void act_ask_interval(struct ui *ui, UNUSED int argument)
{
    dialog_open(ui, DIALOG_PROMPT, "Interval", "Such as 500us, 10ms, 0.5, 2s or 1m.", set_interval);
}

void act_clear(struct ui *ui, UNUSED int argument)
{
    struct scene *const scene = &ui->scene;

    if (ui->view == VIEW_TASKS && *ui->tasks.search)
        ui->tasks.search[0] = '\0';
    else if (ui->view == VIEW_OUTPUT && *ui->output.search)
        ui->output.search[0] = '\0';
    else if (cpuset_count(&scene->selected))
        scene->selected = (struct cpuset){0};
    else if (scene_is_marked(scene))
        scene_set_mark(scene, false);
    else if (baseline_is_set(&scene->baseline))
        act_baseline(ui, 0);
    else if (scene->paused)
        scene_resume(scene);
}
