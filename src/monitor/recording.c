#include "recording.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "percore/base/user.h"

enum {
    MAX_RING_BYTES = 64 << 20,
    READER_PERIOD_MS = 20, /* between checks for a reader of a FIFO */
};

static bool is_fifo(const char *path)
{
    struct stat status;

    return user_stat(path, &status) && S_ISFIFO(status.st_mode);
}

/* Polls until a FIFO has a reader, because a blocking open would not see the ending signals. */
static bool open_recorder(struct monitor *monitor, struct error *error)
{
    const char *const path = monitor->settings.record_path;
    struct error refusal;

    if (monitor->settings.appends_recording)
        return (monitor->recorder = recorder_open_next(path, error)) != NULL;
    while (!(monitor->recorder = recorder_open(path, monitor->settings.overwrite, &refusal))) {
        if (errno != ENXIO || !is_fifo(path))
            return error_set(error, refusal.status, "%s", refusal.text);
        poll(&(struct pollfd){monitor->signals.fd, POLLIN, 0}, 1, READER_PERIOD_MS);
        if (signals_check(&monitor->signals))
            return error_set(error, (enum status)(STATUS_SIGNAL_BASE + monitor->signals.received),
                             "interrupted while waiting for a reader of %.600s", path);
    }
    return true;
}

bool recording_prepare(struct monitor *monitor, struct error *error)
{
    struct monitor_settings *const settings = &monitor->settings;
    const struct schema *const schema = monitor->plan->schema;

    if (!settings->record_path)
        return true;

    const uint64_t snapshot_bytes = (schema->reading_count + 1) * sizeof(struct reading);
    const uint64_t per_period = RECORDER_PERIOD_NS / settings->interval_ns + 1;

    settings->ring_bytes = MAX(
        settings->ring_bytes, MIN(RING_WAKE_PERIODS * per_period * snapshot_bytes, MAX_RING_BYTES));
    settings->wake_period_ns = MIN(settings->wake_period_ns, RECORDER_PERIOD_NS);
    settings->every_sample = true;
    return recorder_accepts(schema, error) && open_recorder(monitor, error);
}

void recording_follow(struct monitor *monitor)
{
    if (!monitor->recorder)
        return;
    recorder_follow(monitor->recorder, ring_history(monitor->ring));
    if (!recorder_progress(monitor->recorder)->failure.status)
        return;
    recording_end(monitor);
    note("the recording has stopped at %.3f s", seconds_from_ns(monitor->recorded.last_ns));
}

void recording_end(struct monitor *monitor)
{
    if (!monitor->recorder)
        return;
    while (!recorder_finish(monitor->recorder, ring_history(monitor->ring)) &&
           !signals_check(&monitor->signals))
        continue;
    monitor->recorded = recorder_close(monitor->recorder);
    monitor->recorder = NULL;
}
