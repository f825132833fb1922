/* Keeps a run's recording up to date. */
#include <sys/param.h>

#include "run.h"

enum {
    MOST_RING_BYTES = 64 << 20,
};

bool recording_prepare(struct monitor *monitor, struct error *error)
{
    struct monitor_settings *const settings = &monitor->settings;
    const struct schema *const schema = monitor->plan->schema;

    if (!settings->record_path)
        return true;

    const uint64_t snapshot_bytes = (schema->reading_count + 1) * sizeof(struct reading);
    const uint64_t per_period = RECORDER_PERIOD_NS / settings->interval_ns + 1;

    settings->ring_bytes =
        MAX(settings->ring_bytes, MIN(PERIODS_HELD * per_period * snapshot_bytes, MOST_RING_BYTES));
    settings->wake_period_ns = MIN(settings->wake_period_ns, RECORDER_PERIOD_NS);
    settings->every_sample = true;
    if (recorder_accepts(schema, error))
        monitor->recorder = recorder_open(settings->record_path, settings->overwrite, error);
    return monitor->recorder;
}

void recording_follow(struct monitor *monitor)
{
    if (!monitor->recorder)
        return;
    recorder_follow(monitor->recorder, ring_history(monitor->ring));
    if (!recorder_tally(monitor->recorder)->failure.status)
        return;
    recording_end(monitor);
    note("the recording has stopped at %.3f s", seconds_from_ns(monitor->recorded.last_ns));
}

void recording_end(struct monitor *monitor)
{
    if (monitor->recorder)
        monitor->recorded = recorder_close(monitor->recorder);
    monitor->recorder = NULL;
}

const struct recorder_tally *monitor_recorded(const struct monitor *monitor)
{
    return monitor->recorder ? recorder_tally(monitor->recorder) : &monitor->recorded;
}
