/* Where the shown data comes from: the monitor of a live run, or the playback of a file. */
#pragma once

#include "history/playback.h"
#include "percore/monitor/monitor.h"

struct session {
    struct playhead *playhead;
    struct playback *playback; /* NULL for a live run */

    struct monitor *monitor;             /* NULL for a file, which uses none of the rest either */
    const struct process_tree *workload; /* or NULL */
    const struct schema *first_schema;
    const struct group *extra; /* counted beside the groups of the command line; or NULL */
    uint64_t interval_ns;
    bool narrowed;     /* the user has chosen the measured CPUs */
    bool early_sample; /* the next sample comes early, so that a new table is not empty for long */

    bool wants_functions;
    uint64_t functions_after_ns;   /* They were last asked for after this sample. */
    struct error sampling_failure; /* Only the user's asking for functions again clears it. */
};

struct session session_open(struct monitor *monitor);

/* Waits as monitor_wait does, and returns some of enum monitor_event. */
uint32_t session_wait(struct session *session, int fd, int timeout_ms);

/* Returns the newest schema of a live run, or the schema at the playhead in a file. */
const struct schema *session_schema(const struct session *session);

/* Returns a schema with the groups of the command line, or with a file's own groups. */
const struct schema *session_own_schema(const struct session *session);

/* Returns the sampling interval; in a file, that of the samples around the playhead. */
uint64_t session_interval_ns(const struct session *session);

/* Parses a duration, and fails if the sampler cannot work that fast. */
bool session_parse_interval(const char *text, uint64_t *interval_ns, struct error *error);
void session_set_interval(struct session *session, uint64_t interval_ns);

/* Binds a group, and fails if it could not be shown. What is counted does not change. */
bool session_bind_group(const struct session *session, const struct group *group,
                        struct bound_group *bound, struct error *error);

/* Fails as session_bind_group would, but keeps nothing, so the group need not outlive the call. */
bool session_check_group(const struct session *session, const struct group *group,
                         struct error *error);

/* Lets a live run measure what costs more, because the user has opened a kind of key. */
void session_open_keys(struct session *session, enum by by);

/* The extra group is counted beside those of the command line, and NULL stands for none. In a
 * file, the extra group is the one that is shown. */
bool session_set_extra_group(struct session *session, const struct group *group,
                             struct error *error);

/* Measures these CPUs from now on. An empty set goes back to the CPUs of the start. */
bool session_measure(struct session *session, const struct cpuset *cpus, struct error *error);

/* Lists the events of the catalog, or those that a file has at the playhead. */
bool session_list_events(const struct session *session, struct arena *arena,
                         struct event_matches *events, struct error *error);

/* Returns the command's output so far, or NULL if percore does not collect any. */
struct scrollback *session_scrollback(const struct session *session);

bool session_command_runs(const struct session *session);
void session_signal_command(struct session *session, int signal_number);

/* Starts or stops the sampling of functions. Returns false if that has just failed. */
bool session_want_functions(struct session *session, bool is_wanted);
