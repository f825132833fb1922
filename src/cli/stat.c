#include "stat.h"

#include "cli/options/breakdown.h"
#include "cli/run/measure.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "prometheus_file.h"
#include "stat_repeated.h"

/* A run of a second gets ten intervals for its heat map. A recording keeps its usual size. */
#define OVERVIEW_INTERVAL_NS (100 * NS_PER_MS)

/* Writes each interval as it ends. Stops early if the tables cannot be written. */
static void stream_intervals(struct measuring *measuring)
{
    uint32_t events = 0;

    while (!(events & MONITOR_ENDED) && report_flush(&measuring->report)) {
        events = monitor_wait(measuring->monitor, -1, -1);
        if (events & MONITOR_SAMPLE)
            measuring_write_intervals(measuring);
    }
    if (!(events & MONITOR_ENDED) && measuring->options->monitor.record_path)
        note("the recording ends here, because the tables can no longer be written");
}

static void write_at_end(struct measuring *measuring)
{
    for (uint32_t events = 0; !(events & MONITOR_ENDED);) {
        events = monitor_wait(measuring->monitor, -1, -1);
        if ((events & MONITOR_SAMPLE) && measuring_has_overview(measuring->options))
            measuring_follow(measuring);
    }
    measuring_write_summary(measuring);
}

/* An overview has the timeline in any case, so --timeline only lets the run go on. */
static void prepare_overview(struct options *options, bool has_interval)
{
    if (!measuring_has_overview(options))
        return;
    options->timeline = false;
    if (!has_interval && !options->monitor.record_path)
        options->monitor.interval_ns = OVERVIEW_INTERVAL_NS;
}

bool stat_run(struct options *options, int *status, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;
    const bool has_interval = settings->interval_ns;
    struct measuring measuring;

    if (!measuring_prepare(options, NULL, error) || !breakdown_check_sampling(options, error) ||
        !limits_require_absolute(&options->limits, error))
        return false;

    const bool exports = options->format == FORMAT_PROMETHEUS && options->output;
    const bool goes_on = options->timeline || (exports && has_interval);

    prepare_overview(options, has_interval);
    measuring_prepare_printing(options, output_formats[options->format].has_findings);
    if (options->by == BY_ALL || breakdown_source(options) == BY_REGION)
        settings->cpu_columns = CPU_COLUMNS_UNUSED;
    else if (!options->by_named && options->format != FORMAT_PROMETHEUS)
        settings->cpu_columns = CPU_COLUMNS_PREFERRED;
    if (options->run_count || options->warmup_count)
        return stat_repeated_run(options, status, error);
    if (!settings->duration_ns && !settings->command && !settings->pids.count && !goes_on)
        settings->duration_ns = NS_PER_S;
    if (exports)
        return prometheus_file_run(options, status, error);
    if (!measuring_start(&measuring, options, error))
        return false;
    (options->timeline ? stream_intervals : write_at_end)(&measuring);
    return measuring_end(&measuring, status, error);
}
