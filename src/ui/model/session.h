/* The view's only dealings with the monitor, or with the file that stands in for it. */
#pragma once

#include "percore/monitor/monitor.h"
#include "playback.h"

struct session {
    /* For the views to read. */
    uint64_t interval_ns;
    const struct process_tree *workload; /* or NULL */
    bool narrowed;                       /* the user has chosen the measured CPUs */
    const struct schema *first_schema, *schema;

    struct monitor *monitor;   /* NULL for a file */
    struct playback *playback; /* NULL for a live run */
    const struct group *extra;
    bool early_sample; /* the next sample comes early, so that a new table is not empty for long */
};

struct session session_open(struct monitor *monitor);
struct session session_open_file(struct playback *playback);

const struct history *session_history(const struct session *session);

/* Takes the schema and the interval from the playhead. */
void session_follow_playback(struct session *session);

/* Returns some of enum monitor_event. */
uint32_t session_wait(struct session *session, int fd, int timeout_ms);

bool session_check_interval(uint64_t interval_ns, struct error *error);
bool session_set_interval(struct session *session, uint64_t interval_ns, struct error *error);

/* Counts a group beside those of the command line, in place of the last such; or none, for NULL. A
 * file shows the group in place of any other. */
bool session_count(struct session *session, const struct group *group, struct error *error);

/* With an empty set, the CPUs that were measured at first. */
bool session_measure(struct session *session, const struct cpuset *cpus, struct error *error);

/* Thread 0 is the whole workload. */
bool session_pin(struct session *session, pid_t thread, const struct cpuset *cpus,
                 struct error *error);

bool session_list_events(struct session *session, struct arena *arena, struct event_matches *events,
                         struct error *error);

/* The command's output so far, for pread; -1 without any. */
struct spool *session_spool(const struct session *session);

bool session_command_runs(const struct session *session);
void session_signal_command(struct session *session, int signal_number);
