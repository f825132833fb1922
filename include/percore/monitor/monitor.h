/* Owns a run: its plan, sampler, workload and history. Main thread only. */
#pragma once

#include "percore/catalog/catalog.h"
#include "percore/monitor/settings.h"
#include "percore/snapshot/history.h"
#include "percore/store/recording/recorder.h"
#include "percore/workload/workload.h"

enum monitor_event {
    MONITOR_SAMPLE = 1 << 0, /* the history has grown */
    MONITOR_INPUT = 1 << 1,  /* the caller's descriptor is readable */
    MONITOR_HANGUP = 1 << 2, /* the caller's descriptor has lost its other end */
    MONITOR_ENDED = 1 << 3,  /* measuring is over, and the last snapshot is in the history */
};

struct monitor;

/*
 * Checks and opens everything; the command does not run yet. From here on the monitor takes
 * SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGCHLD, and SIGPIPE is ignored.
 */
struct monitor *monitor_open(const struct monitor_settings *settings, struct error *error);

/* Takes the first snapshot, at time 0, and lets the command run. */
bool monitor_start(struct monitor *monitor, struct error *error);

/*
 * Waits for some of enum monitor_event; 0 after the timeout or a signal handler, or sooner. Either
 * of `fd` and `timeout_ms` may be -1. It also follows hotplug, so it must be called all along.
 */
uint32_t monitor_wait(struct monitor *monitor, int fd, int timeout_ms);

/* Takes the last snapshot, if that is still to do. A command runs on. */
void monitor_stop(struct monitor *monitor);

/* Stops, waits for the command while passing signals on, and returns percore's exit status. */
int monitor_finish(struct monitor *monitor);

/* The signal that has asked percore to end, also since monitor_finish; or 0. */
int monitor_ending_signal(struct monitor *monitor);

/* Ends a command that still runs. Schemas die with the monitor. */
void monitor_close(struct monitor *monitor);

const struct history *monitor_history(const struct monitor *monitor);
const struct schema *monitor_schema(const struct monitor *monitor); /* the newest */
struct catalog *monitor_catalog(const struct monitor *monitor);
/* The processes of -p, else the command; or NULL. With both, the command only sets the length. */
struct workload *monitor_workload(const struct monitor *monitor);
struct workload *monitor_command(const struct monitor *monitor); /* or NULL */
/* Whether percore started a command that has not ended. */
bool monitor_command_runs(const struct monitor *monitor);

/* What has reached the recording. If writing fails, measuring goes on without it. */
const struct recorder_progress *monitor_recorded(const struct monitor *monitor);

uint64_t monitor_interval_ns(const struct monitor *monitor);
void monitor_set_interval(struct monitor *monitor, uint64_t interval_ns);

/*
 * Counts one more group from now on, in place of the last that was added this way; NULL for none.
 * It hides a group of the settings that has its name, and must outlive the monitor. On failure
 * nothing changes.
 */
bool monitor_set_extra_group(struct monitor *monitor, const struct group *group,
                             struct error *error);

/* One of the groups of the settings, whether or not it is its turn. */
const struct bound_group *monitor_group(const struct monitor *monitor, size_t index);

/* Counts the next group in place of this one, from a new snapshot. On failure nothing changes. */
bool monitor_next_turn(struct monitor *monitor, struct error *error);

/* Measures these CPUs from now on. What the others counted stays. On failure nothing changes. */
bool monitor_set_cpus(struct monitor *monitor, const struct cpu_list *cpus, struct error *error);

/* Pins one thread or, with thread 0, every thread of the workload. */
bool monitor_pin(struct monitor *monitor, pid_t thread, const struct cpuset *cpus,
                 struct error *error);
