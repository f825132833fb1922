#include "live.h"

#include <signal.h>
#include <unistd.h>

#include "cli/input/input_file.h"
#include "cli/options/breakdown.h"
#include "cli/run/measure.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/term/terminal.h"
#include "percore/ui/ui.h"
#include "report.h"
#include "stat.h"

#define FRAME_PERIOD_NS (100 * NS_PER_MS)

enum {
    RING_BYTES = 32 * 1024 * 1024, /* its pages are touched only as it fills */
    GRACE_S = 1,                   /* the time left to print the tables after a signal */
};

static volatile sig_atomic_t interruption; /* the signal that interrupted the printing; or 0 */

static bool read_view_settings(const struct options *options, struct ui_settings *view,
                               struct error *error)
{
    *view = ui_settings_read(options->arena);
    view->by = options->region && !by_is_key(options->by) ? BY_THREAD : options->by;
    view->region = options->region;
    view->top = options->top;
    view->sort = options->sort;
    if (breakdown_option_against(options))
        view->no_keys = arena_printf(options->arena, "%s turns tracking off",
                                     breakdown_option_against(options));
    return breakdown_check_options(options, error) &&
           (!options->theme || ui_settings_set_theme(options->arena, view, options->theme, error));
}

static bool prepare(struct options *options, const struct ui_settings *view, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    settings->interval_ns = settings->interval_ns ?: view->interval_ns;
    settings->command_io = WORKLOAD_IO_SCROLLBACK;
    settings->wake_period_ns = FRAME_PERIOD_NS;
    settings->ring_bytes = RING_BYTES;
    return measuring_prepare(options, view->group, error) &&
           limits_require_absolute(&options->limits, error) && terminal_check(error);
}

static void on_signal(int number)
{
    if (number == SIGALRM)
        _exit(STATUS_SIGNAL_BASE + interruption);
    interruption = number;
    alarm(GRACE_S);
}

/* Installs handlers without SA_RESTART, so a signal also ends a write to a blocked terminal. */
static void allow_interruption(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT, SIGALRM};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        sigaddset(&set, numbers[i]);
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

/* Waits for the command and prints its output. Sets `loss` if some of it cannot be printed. */
static void print_command_output(struct monitor *monitor, struct error *loss)
{
    const struct workload *const command = monitor_command(monitor);

    if (monitor_command_runs(monitor))
        note("measuring has ended; waiting for the command, whose output follows");
    notes_hold(); /* or the command's output would scroll the notes out of sight */
    monitor_finish(monitor);
    monitor_ending_signal(monitor); /* consumes the signals that were meant for the command */
    allow_interruption();
    if (command && workload_scrollback(command))
        scrollback_print(workload_scrollback(command), STDOUT_FILENO, &interruption, loss);
}

bool live_run(struct options *options, int *status, struct error *error)
{
    const struct monitor_settings *const settings = &options->monitor;
    struct ui_settings view;
    struct measuring measuring;
    struct error loss = {0};

    if (options->operands[0] && !options->after_dashes)
        return error_set(error, STATUS_BAD_INPUT,
                         "unexpected '%s'; a subcommand comes first, and a command after --",
                         options->operands[0]);
    if (!isatty(STDOUT_FILENO) || options->timeline || options->run_count || options->warmup_count)
        return stat_run(options, status, error);
    if (!read_view_settings(options, &view, error) || !prepare(options, &view, error) ||
        !measuring_start(&measuring, options, error))
        return false;
    if (!ui_run(options->arena, measuring.monitor, &view, error))
        note("%s", error->text);
    monitor_stop(measuring.monitor);
    print_command_output(measuring.monitor, &loss);
    if (settings->command || settings->pids.count || settings->duration_ns || options->output ||
        options->format_named)
        measuring_write_summary(&measuring);

    const bool ended = measuring_end(&measuring, status, error);

    if (loss.status)
        note("%s", loss.text);
    notes_release();
    *status = *status ?: (int)loss.status;
    return ended;
}

bool view_run(struct options *options, int *status, struct error *error)
{
    struct ui_settings view;

    if (!isatty(STDOUT_FILENO))
        return report_run(options, status, error);
    if (!read_view_settings(options, &view, error) || !terminal_check(error))
        return false;

    struct store *const store = input_file_open_operand(options, USE_HISTORY, error);
    const bool shown = store && ui_play(options->arena, store, &view, error);

    store_close(store);
    return shown;
}
