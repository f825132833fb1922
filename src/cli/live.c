/* percore without a subcommand: the live view, then what it kept from the terminal. */
#include <unistd.h>

#include "measure.h"
#include "percore/base/number.h"
#include "percore/ui/ui.h"
#include "subcommands.h"

#define FRAME_PERIOD_NS (100 * NS_PER_MS)

enum {
    RING_BYTES = 32 * 1024 * 1024
}; /* touched only as it fills */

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
           measuring_check(options, view->group, error) &&
           limits_require_absolute(&options->limits, error) && ui_check_terminal(error);
}

static void print_command_output(struct monitor *monitor)
{
    struct error error;

    if (!monitor_command(monitor))
        return;
    if (monitor_command_runs(monitor))
        note("measuring has ended; waiting for the command, whose output follows");
    monitor_finish(monitor);
    if (!workload_print_spool(monitor_command(monitor), STDOUT_FILENO, &error))
        note("%s", error.text);
}

int live_run(struct options *options, struct error *error)
{
    const struct monitor_settings *const settings = &options->monitor;
    struct ui_settings view;
    struct measuring measuring;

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
    print_command_output(measuring.monitor);
    if (settings->command || settings->pid || settings->duration_ns || options->output ||
        options->format_named)
        measuring_write_summary(&measuring);
    return measuring_end(&measuring, error);
}
