/* percore stat: measure, then print the tables. */
#include "cli/run/measure.h"
#include "cli/run/repeated_runs.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "subcommands.h"

/* Ends early if the tables cannot be written. */
static void stream_intervals(struct measuring *measuring)
{
    const struct history *const history = monitor_history(measuring->monitor);
    struct snapshot from = {0}, to = {0};
    uint32_t events = 0;

    history->at(history, 0, &from);
    while (!(events & MONITOR_ENDED) && report_flush(&measuring->report)) {
        events = monitor_wait(measuring->monitor, -1, -1);

        /* Were we to chase a sampler that is faster than our output, no signal would be seen. */
        const uint64_t newest_ns = history->span(history).newest_ns;

        while (from.time_ns < newest_ns && history->next(history, from.time_ns, &to)) {
            measuring_write(measuring, &from, &to);
            snapshot_swap(&from, &to);
        }
    }
    if (!(events & MONITOR_ENDED) && measuring->options->monitor.record_path)
        note("the recording ends here, because the tables can no longer be written");
    snapshot_free(&from);
    snapshot_free(&to);
}

int stat_run(struct options *options, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;
    const bool has_interval = settings->interval_ns;
    struct measuring measuring;

    if (!measuring_prepare(options, NULL, error) ||
        !limits_require_absolute(&options->limits, error))
        return (int)error->status;
    measuring_prepare_printing(options, format_has_findings(options->format));
    if (options->by == BY_ALL)
        settings->cpu_columns = CPU_COLUMNS_UNUSED;
    else if (!options->by_named && options->format != FORMAT_PROMETHEUS)
        settings->cpu_columns = CPU_COLUMNS_PREFERRED;
    if (options->run_count || options->warmup_count)
        return repeat_run(options, error);

    const bool exports = options->format == FORMAT_PROMETHEUS && options->output;
    const bool goes_on = options->timeline || (exports && has_interval);

    if (!settings->duration_ns && !settings->command && !settings->pids.count && !goes_on)
        settings->duration_ns = NS_PER_S;
    if (exports)
        return prometheus_file_run(options, error);
    if (!measuring_start(&measuring, options, error))
        return (int)error->status;
    if (options->timeline) {
        stream_intervals(&measuring);
    } else {
        while (!(monitor_wait(measuring.monitor, -1, -1) & MONITOR_ENDED))
            continue;
        measuring_write_summary(&measuring);
    }
    return measuring_end(&measuring, error);
}
