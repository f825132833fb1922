/* The main loop of the live view: it waits for a sample or a key, acts on it, and draws. */
#include "percore/ui/ui.h"

#include <sys/param.h>

#include "frame.h"
#include "percore/base/note.h"
#include "percore/term/terminal.h"
#include "ui/actions/actions.h"
#include "ui/actions/tasks.h"
#include "ui/model/breakdown/who.h"
#include "ui/model/update.h"
#include "ui/views/views.h"

/* Background work gives way to keys this often. */
#define WORK_SLICE_NS (8 * NS_PER_MS)
/* A resize that comes just before the wait does not interrupt it. So the wait is limited, and the
 * terminal is also asked for input after a few samples that came without any. The limit is above
 * the default interval, so that it adds no wake-up there. */
#define LONGEST_WAIT_NS (1200 * NS_PER_MS)
#define SAMPLES_PER_INPUT_CHECK 4

static void draw(struct ui *ui)
{
    const struct rect size = terminal_size();

    ui_draw(ui, size.width, size.height);
    if (!session_want_functions(&ui->session, ui->shows_functions))
        ui_draw(ui, size.width, size.height);
}

/* Does a slice of background work. Returns the clock time at which there is more to do. */
static uint64_t work(struct ui *ui, bool *changed)
{
    const uint64_t deadline_ns = clock_now_ns() + WORK_SLICE_NS;

    if (ui->dialog.check) {
        while (ui->dialog.check && clock_now_ns() < deadline_ns)
            dialog_check_next(&ui->dialog, ui);
        *changed = true;
        return 0;
    }
    if (ui->windows.is_adding_up) {
        *changed = true;
        return 0;
    }
    if (ui->cache.findings_unfinished) {
        ui_rebuild(ui);
        *changed = true;
        return 0;
    }
    if (ui->selection.view->work)
        return ui->selection.view->work(ui, deadline_ns, changed);
    while (who_extend(ui) || trend_extend(&ui->trend, &ui->narrowing.history, ui->points_wanted)) {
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

/* In a sorted list the cursor keeps its line and not its CPU, so that the top stays in sight. */
static void take_sample(struct ui *ui)
{
    const size_t rank = (size_t)shown_cursor_rank(&ui->shown);

    ui_advance(ui);
    if (ui->selection.sort != SORT_NONE && ui->lists_columns &&
        rank < ui->shown.table->column_count)
        cursor_place(ui, (int)ui->shown.order[rank], -1);
}

/* Acts on all waiting keys. Each key needs the frame of the key before it, but only the last frame
 * is sent to the terminal. */
static void take_keys(struct ui *ui)
{
    bool any = false;

    for (struct input input; !ui->done && terminal_read(&input); any = true) {
        ui_press(ui, input);
        draw(ui);
    }
    if (any)
        terminal_show(&ui->canvas, ui->theme);
}

/* Keys are answered before any other work is done. */
static void run(struct ui *ui)
{
    uint32_t events = 0, samples = 0;

    draw(ui);
    terminal_show(&ui->canvas, ui->theme);
    while (!(events & (MONITOR_HANGUP | MONITOR_ENDED))) {
        if (events != MONITOR_SAMPLE || ++samples % SAMPLES_PER_INPUT_CHECK == 0)
            take_keys(ui);
        if (ui->done)
            return;

        bool changed = events & MONITOR_SAMPLE && !ui->playhead.paused;

        if (changed)
            take_sample(ui);
        changed |= dialog_fill(&ui->dialog, ui);

        const uint64_t due_ns = work(ui, &changed);

        if (changed) {
            draw(ui);
            terminal_show(&ui->canvas, ui->theme);
        }
        events = session_wait(&ui->session, terminal_input_fd(),
                              ui->windows.is_adding_up ? 0 : timeout_ms(due_ns));
    }
    if (events & MONITOR_HANGUP) /* A shell would pass the hangup on too. */
        session_signal_command(&ui->session, SIGHUP);
}

static void show(struct arena *arena, struct session session, const struct history *history,
                 const struct ui_settings *settings)
{
    struct ui *const ui = ARENA_NEW(arena, struct ui, 1);

    ui->arena = arena;
    ui->session = session;
    ui->session.playhead = &ui->playhead;
    ui->canvas.glyphs = terminal_glyphs();
    ui->theme = settings->theme ?: theme_default(arena);
    ui->selection.view = views[0];
    ui->selection.by = by_is_key(settings->by) ? BY_CPU : settings->by;
    ui->selection.key_by = settings->by;
    ui->selection.listing.of_workload = !by_is_key(settings->by);
    snprintf(ui->selection.listing.sort, sizeof(ui->selection.listing.sort), "%s",
             settings->sort ?: "");
    if (settings->region) {
        const struct key region = key_of_region(settings->region);

        held_key_set(&ui->selection.within_key, &region);
    }
    ui->top = settings->top;
    ui->no_keys = settings->no_keys;
    ui->warning = settings->warning;
    if (ui->warning) {
        ui_say(ui, ROLE_ERROR, "%s", ui->warning);
        note("%s", ui->warning);
    }
    ui_show_run(ui, history);
    threads_set_age(&ui->threads, playhead_newest_ns(&ui->playhead));
    if (by_is_key(settings->by))
        act_tasks(ui, 0);
    else if (view_is_offered(ui, views[settings->view]))
        view_choose(ui, views[settings->view]);
    run(ui);
    terminal_close();
    ui_free(ui);
}

bool ui_run(struct arena *arena, struct monitor *monitor, const struct ui_settings *settings,
            struct error *error)
{
    if (!terminal_open(error))
        return false;
    show(arena, session_open(monitor), monitor_history(monitor), settings);
    return true;
}

bool ui_play(struct arena *arena, struct store *store, const struct ui_settings *settings,
             struct error *error)
{
    struct playback playback;

    playback_open(&playback, store);

    const bool opened = terminal_open(error);

    if (opened)
        show(arena, (struct session){.playback = &playback}, playback.history, settings);
    playback_close(&playback);
    return opened;
}
