/* percore stat: measure, then print the tables. */
#include "measure.h"
#include "percore/base/number.h"
#include "subcommands.h"

/* A ring is touched only as it fills. Findings look back through it; otherwise it is a buffer. */
enum {
    BUFFER_RING_BYTES = 256 * 1024,
    FINDINGS_RING_BYTES = 16 * 1024 * 1024,
};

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
            const struct snapshot spare = from;

            measuring_write(measuring, &from, &to);
            from = to;
            to = spare;
        }
    }
    snapshot_free(&from);
    snapshot_free(&to);
}

int stat_run(struct options *options, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;
    struct measuring measuring;

    if (!measuring_check(options, NULL, error))
        return (int)error->status;
    if (!settings->duration_ns && !settings->command && !settings->pid && !options->timeline)
        settings->duration_ns = NS_PER_S;
    if (!options->output && (options->format == FORMAT_CSV || options->format == FORMAT_JSON))
        settings->command_io = WORKLOAD_IO_STDOUT_TO_STDERR;
    settings->wake_period_ns = options->timeline ? 0 : UINT64_MAX;
    settings->without_findings = !format_has_findings(options->format);
    settings->ring_bytes = settings->without_findings ? BUFFER_RING_BYTES : FINDINGS_RING_BYTES;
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
