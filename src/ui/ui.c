/* The main loop: wait for a sample or a key, act, draw. */
#include "percore/ui/ui.h"

#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/term/terminal.h"
#include "ui/actions/actions.h"

/* Background work gives way to keys this often. */
#define WORK_SLICE_NS (8 * NS_PER_MS)
/* A resize that comes just before the wait does not interrupt it. */
#define LONGEST_WAIT_NS NS_PER_S

enum {
    SAMPLES_PER_LOOK = 4, /* for such a resize, when nothing else calls for reading the keys */
};

static void draw(struct ui *ui)
{
    const struct rect size = terminal_size();

    ui_draw(ui, size.width, size.height);
}

/* Returns when there is more to do. */
static uint64_t work(struct ui *ui, bool *changed)
{
    const uint64_t deadline_ns = clock_now_ns() + WORK_SLICE_NS;

    if (ui->scene.findings.unfinished) {
        scene_rebuild(&ui->scene);
        *changed = true;
        return 0;
    }
    if (views[ui->view]->work)
        return views[ui->view]->work(ui, deadline_ns, changed);
    while (trend_extend(&ui->scene.trend, ui->scene.history, ui->points_wanted)) {
        *changed = true;
        if (clock_now_ns() > deadline_ns)
            return 0;
    }
    return UINT64_MAX;
}

static int timeout_ms(uint64_t due_ns)
{
    const uint64_t now_ns = clock_now_ns();

    return due_ns > now_ns ? (int)howmany(MIN(due_ns - now_ns, LONGEST_WAIT_NS), NS_PER_MS) : 0;
}

/* In a sorted list the cursor keeps its line, so that the top stays in sight. */
static void take_sample(struct ui *ui)
{
    struct scene *const scene = &ui->scene;
    const size_t rank = scene_rank(scene);
    const bool is_list = ui->view == VIEW_TABLE || (ui->view == VIEW_MAP && ui->timeline);

    scene_advance(scene);
    ui_follow_playback(ui);
    if (scene->sort != SORT_NONE && is_list && rank < scene->table->column_count)
        scene->column = scene->order[rank];
}

/* Each key acts on the frame that the one before it left. */
static bool take_keys(struct ui *ui)
{
    bool any = false;

    for (struct input input; !ui->done && terminal_read(&input); any = true) {
        ui_press(ui, input);
        ui_follow_playback(ui);
        draw(ui);
    }
    return any;
}

static void send_frame(struct ui *ui)
{
    if (ui->repaint)
        terminal_forget();
    ui->repaint = false;
    terminal_show(&ui->canvas, ui->theme);
}

/* A key is answered before any other work is done. */
static void run(struct ui *ui)
{
    uint32_t events = 0, samples = 0;

    draw(ui);
    send_frame(ui);
    while (!(events & (MONITOR_HANGUP | MONITOR_ENDED))) {
        if ((events != MONITOR_SAMPLE || ++samples % SAMPLES_PER_LOOK == 0) && take_keys(ui))
            send_frame(ui);
        if (ui->done)
            return;

        const bool sampled = events & MONITOR_SAMPLE && !ui->scene.paused;

        if (sampled)
            take_sample(ui);

        bool changed = dialog_fill(ui);
        const uint64_t due_ns = work(ui, &changed);

        if (sampled || changed) {
            draw(ui);
            send_frame(ui);
        }
        events = session_wait(&ui->session, terminal_input_fd(), timeout_ms(due_ns));
    }
    if (events & MONITOR_HANGUP) /* as a shell would */
        session_signal_command(&ui->session, SIGHUP);
}

static void show(struct arena *arena, struct session session, const struct ui_settings *settings)
{
    struct ui *const ui = must_have(calloc(1, sizeof(*ui)));

    ui->arena = arena;
    ui->session = session;
    ui->canvas.glyphs = terminal_glyphs();
    ui->theme = settings->theme ? settings->theme : theme_default(arena);
    ui->view = ui_offers_view(ui, (enum view_id)settings->view) ? (enum view_id)settings->view
                                                                : VIEW_TABLE;
    ui->warning = settings->warning;
    if (ui->warning) {
        ui_say(ui, ROLE_ERROR, "%s", ui->warning);
        note("%s", ui->warning);
    }
    ui->scene.by = settings->by;
    ui_start_showing(ui);
    run(ui);
    terminal_close();
    ui_free(ui);
    free(ui);
}

bool ui_run(struct arena *arena, struct monitor *monitor, const struct ui_settings *settings,
            struct error *error)
{
    if (!terminal_open(error))
        return false;
    show(arena, session_open(monitor), settings);
    return true;
}

bool ui_play(struct arena *arena, struct store *store, const struct ui_settings *settings,
             struct error *error)
{
    struct playback *const playback = playback_open(store);
    const bool opened = terminal_open(error);

    if (opened)
        show(arena, session_open_file(playback), settings);
    playback_close(playback);
    return opened;
}
