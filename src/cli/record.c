#include "record.h"

#include <inttypes.h>
#include <string.h>

#include "cli/options/breakdown.h"
#include "cli/run/measure.h"
#include "percore/base/note.h"

static void note_outcome(const struct options *options, const struct recorder_progress *progress)
{
    const uint64_t taken = progress->snapshots - 1; /* the first only marks the start */
    const uint64_t due = progress->last_ns / options->monitor.interval_ns;
    const char *const missed =
        due > taken ? arena_printf(options->arena,
                                   "; %" PRIu64 " more were missed, and their counts are in the "
                                   "samples that followed",
                                   due - taken)
                    : "";

    note("recorded %" PRIu64 " sample%s of %.3f s in %" PRIu64 " bytes%s", taken,
         taken == 1 ? "" : "s", seconds_from_ns(progress->last_ns), progress->bytes, missed);
}

bool record_run(struct options *options, int *status, struct error *error)
{
    struct monitor_settings *const settings = &options->monitor;
    struct measuring measuring;

    if (!options->output)
        return error_set(error, STATUS_BAD_INPUT,
                         "record needs -o FILE, or -o - for standard output");
    if (options->by_named && !by_is_key(options->by))
        return error_set(error, STATUS_BAD_INPUT,
                         "a recording keeps each CPU, so give --by %s to report or view",
                         by_names[options->by]);
    settings->record_path = options->output;
    options->output = NULL;
    options->only_records = true;
    if (strcmp(settings->record_path, "-") == 0)
        settings->command_io = WORKLOAD_IO_STDOUT_TO_STDERR;
    settings->wake_period_ns = UINT64_MAX;
    if (!breakdown_check_sampling(options, error) || !measuring_prepare(options, NULL, error) ||
        !measuring_start(&measuring, options, error))
        return false;
    while (!monitor_recorded(measuring.monitor)->failure.status &&
           !(monitor_wait(measuring.monitor, -1, -1) & MONITOR_ENDED))
        continue;
    monitor_stop(measuring.monitor);
    if (!monitor_recorded(measuring.monitor)->failure.status)
        note_outcome(options, monitor_recorded(measuring.monitor));
    return measuring_end(&measuring, status, error);
}
