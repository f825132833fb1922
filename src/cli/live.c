/* percore without a subcommand: the live view, then what it kept from the terminal. */
#include <signal.h>
#include <unistd.h>

#include "cli/run/measure.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/term/terminal.h"
#include "percore/ui/ui.h"
#include "subcommands.h"

#define FRAME_PERIOD_NS (100 * NS_PER_MS)

enum {
    RING_BYTES = 32 * 1024 * 1024, /* touched only as it fills */
    GRACE_S = 1,                   /* for the tables, after a signal has ended the printing */
};

static volatile sig_atomic_t interruption; /* the signal's number */

static bool prepare(struct options *options, struct ui_settings *view, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;

    *view = ui_settings_read(options->arena);
    view->by = options->by;
    settings->interval_ns = settings->interval_ns ?: view->interval_ns;
    settings->command_io = WORKLOAD_IO_SPOOL;
    settings->wake_period_ns = FRAME_PERIOD_NS;
    settings->ring_bytes = RING_BYTES;
    return (!options->theme ||
            ui_settings_set_theme(options->arena, view, options->theme, error)) &&
           measuring_prepare(options, view->group, error) &&
           limits_require_absolute(&options->limits, error) && terminal_check(error);
}

static void on_signal(int number)
{
    if (number == SIGALRM)
        _exit(STATUS_SIGNAL_BASE + interruption);
    interruption = number;
    alarm(GRACE_S);
}

/* Without SA_RESTART, a signal also ends a write to a terminal that takes nothing. */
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

/* Sets `loss` if some of the command's output does not reach the terminal. */
static void print_command_output(struct monitor *monitor, struct error *loss)
{
    const struct workload *const command = monitor_command(monitor);

    if (monitor_command_runs(monitor))
        note("measuring has ended; waiting for the command, whose output follows");
    notes_hold(); /* until after the tables, or the output would push them out of sight */
    monitor_finish(monitor);
    monitor_ending_signal(monitor); /* takes those that were meant for the command */
    allow_interruption();
    if (command && workload_spool(command))
        spool_print(workload_spool(command), STDOUT_FILENO, &interruption, loss);
}

int live_run(struct options *options, struct error *error)
{
    const struct monitor_settings *const settings = &options->monitor;
    struct ui_settings view;
    struct measuring measuring;
    struct error loss = {0};

    if (options->operands[0] && !options->after_dashes) {
        error_set(error, STATUS_BAD_INPUT,
                  "unexpected '%s'; a subcommand comes first, and a command after --",
                  options->operands[0]);
        return (int)error->status;
    }
    if (!isatty(STDOUT_FILENO) || options->timeline || options->run_count || options->warmup_count)
        return stat_run(options, error);
    if (!prepare(options, &view, error) || !measuring_start(&measuring, options, error))
        return (int)error->status;
    if (!ui_run(options->arena, measuring.monitor, &view, error))
        note("%s", error->text);
    monitor_stop(measuring.monitor);
    print_command_output(measuring.monitor, &loss);
    if (settings->command || settings->pids.count || settings->duration_ns || options->output ||
        options->format_named)
        measuring_write_summary(&measuring);

    const int status = measuring_end(&measuring, error);

    if (loss.status)
        note("%s", loss.text);
    notes_release();
    return status ?: (int)loss.status;
}
