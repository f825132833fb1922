/* Owns a live run: its plan, sampler, workload and history. Only the main thread may call it. */
#pragma once

#include "percore/catalog/catalog.h"
#include "percore/monitor/settings.h"
#include "percore/snapshot/history.h"
#include "percore/store/recording/recorder.h"
#include "percore/workload/workload.h"

enum monitor_event {
    MONITOR_SAMPLE = 1 << 0, /* The history has grown. */
    MONITOR_INPUT = 1 << 1,  /* The `fd` of monitor_wait is readable. */
    MONITOR_HANGUP = 1 << 2, /* That `fd` has lost its other end. */
    MONITOR_ENDED = 1 << 3,  /* Measuring is over, and the history has the last snapshot. */
};

struct monitor;

/*
 * Checks the settings and opens the counters, but does not let the command run yet. From here on
 * the monitor handles SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGCHLD, and SIGPIPE is ignored.
 */
struct monitor *monitor_open(const struct monitor_settings *settings, struct error *error);

/* Takes the first snapshot, at time 0, and lets the command run. */
bool monitor_start(struct monitor *monitor, struct error *error);

/*
 * Returns a mask of enum monitor_event, or 0 after the timeout, a signal handler or internal work.
 * `fd` and `timeout_ms` may be -1. It also handles hotplug, so call it throughout a run.
 */
uint32_t monitor_wait(struct monitor *monitor, int fd, int timeout_ms);

/* Takes the last snapshot, unless measuring has already ended. The command keeps running. */
void monitor_stop(struct monitor *monitor);

/* Stops, waits for the command while passing signals on, and returns percore's exit status. */
int monitor_finish(struct monitor *monitor);

/* Returns the signal that asked percore to end, even after monitor_finish, or 0. */
int monitor_ending_signal(struct monitor *monitor);

/* Frees the monitor and its schemas. A command that was never released ends without running. */
void monitor_close(struct monitor *monitor);

const struct history *monitor_history(const struct monitor *monitor);
const struct schema *monitor_schema(const struct monitor *monitor); /* the newest */
struct catalog *monitor_catalog(const struct monitor *monitor);
/* Returns what is measured: the processes of -p, or else the command, or else NULL. */
struct workload *monitor_workload(const struct monitor *monitor);
/* Returns the command or NULL. With -p, a command only sets the length of the run. */
struct workload *monitor_command(const struct monitor *monitor);
/* Tells whether percore started a command that has not ended. */
bool monitor_command_runs(const struct monitor *monitor);

/* Tells what has reached the recording. If writing fails, measuring goes on without it. */
const struct recorder_progress *monitor_recorded(const struct monitor *monitor);

uint64_t monitor_interval_ns(const struct monitor *monitor);
void monitor_set_interval(struct monitor *monitor, uint64_t interval_ns);

/* Binds a group without counting it. Fails as bind_require does. The group must outlive the
 * monitor. */
bool monitor_bind_group(struct monitor *monitor, const struct group *group,
                        struct bound_group *bound, struct error *error);

/*
 * Counts an extra group from now on, in place of any earlier one, or none for NULL. The group hides
 * a namesake in the settings, and must outlive the monitor. On failure nothing changes.
 */
bool monitor_set_extra_group(struct monitor *monitor, const struct group *group,
                             struct error *error);

/* Returns a group of the settings, whether or not it is counting now. */
const struct bound_group *monitor_group(const struct monitor *monitor, size_t index);

/* Counts the next group in place of this one, from a new snapshot. On failure nothing changes. */
bool monitor_next_turn(struct monitor *monitor, struct error *error);

/* Measures these CPUs from now on, and keeps the others' totals. On failure nothing changes. */
bool monitor_set_cpus(struct monitor *monitor, const struct cpu_list *cpus, struct error *error);

/* Pins one thread or, with thread 0, every thread of the workload. */
bool monitor_pin(struct monitor *monitor, pid_t thread, const struct cpuset *cpus,
                 struct error *error);

/*
 * Fails as monitor_bind_group would, but leaves no channel behind. The group need not outlive the
 * call. Of the error, only the text may be used.
 */
bool monitor_check_group(struct monitor *monitor, const struct group *group, struct error *error);

/* Tracks a kind of breakdown at a higher level from now on, unless it is off. */
bool monitor_raise_tracking(struct monitor *monitor, enum breakdown_kind kind,
                            enum tracking_level level, struct error *error);

/* Starts or stops sampling functions. It never stops under --functions, or in a recording. */
bool monitor_sample_functions(struct monitor *monitor, bool is_wanted, struct error *error);
