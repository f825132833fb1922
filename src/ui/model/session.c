#include "session.h"

#include "percore/base/number.h"
#include "percore/store/store.h"

#define HURRIED_INTERVAL_NS (200 * NS_PER_MS)

static void hurry(struct session *session)
{
    session->schema = monitor_schema(session->monitor);
    session->early_sample = session->interval_ns > 2 * HURRIED_INTERVAL_NS;
    if (session->early_sample)
        monitor_set_interval(session->monitor, HURRIED_INTERVAL_NS);
}

struct session session_open(struct monitor *monitor)
{
    const struct workload *const workload = monitor_workload(monitor);
    struct session session = {
        .interval_ns = monitor_interval_ns(monitor),
        .workload = workload ? workload_tree(workload) : NULL,
        .monitor = monitor,
        .first_schema = monitor_schema(monitor),
    };

    hurry(&session);
    return session;
}

struct session session_open_file(struct playback *playback)
{
    struct session session = {.playback = playback};

    session_follow_playback(&session);
    return session;
}

const struct history *session_history(const struct session *session)
{
    return session->playback ? &session->playback->history : monitor_history(session->monitor);
}

void session_follow_playback(struct session *session)
{
    struct snapshot now = {0};

    session_history(session)->at(session_history(session), HISTORY_LATEST, &now);
    session->schema = now.schema;
    session->first_schema = session->playback->schema;
    session->extra = now.schema->groups[0].group;
    session->interval_ns = session->playback->interval_ns;
    snapshot_free(&now);
}

uint32_t session_wait(struct session *session, int fd, int timeout_ms)
{
    if (session->playback)
        return playback_wait(session->playback, fd, timeout_ms);

    const struct history *const history = monitor_history(session->monitor);
    const uint32_t events = monitor_wait(session->monitor, fd, timeout_ms);

    session->schema = monitor_schema(session->monitor);
    if (session->early_sample && events & MONITOR_SAMPLE) {
        uint64_t since_ns = 0;

        for (size_t i = 0; i < session->schema->group_count; i++)
            if (session->schema->groups[i].since_ns > since_ns)
                since_ns = session->schema->groups[i].since_ns;
        session->early_sample = history->span(history).newest_ns <= since_ns;
        if (!session->early_sample)
            monitor_set_interval(session->monitor, session->interval_ns);
    }
    return events;
}

bool session_check_interval(uint64_t interval_ns, struct error *error)
{
    return interval_ns >= SHORTEST_INTERVAL_NS ||
           error_set(error, STATUS_BAD_INPUT, "the shortest interval is %u us",
                     (unsigned)(SHORTEST_INTERVAL_NS / NS_PER_US));
}

bool session_set_interval(struct session *session, uint64_t interval_ns, struct error *error)
{
    if (!session_check_interval(interval_ns, error))
        return false;
    session->interval_ns = interval_ns;
    session->early_sample = false;
    monitor_set_interval(session->monitor, interval_ns);
    return true;
}

bool session_count(struct session *session, const struct group *group, struct error *error)
{
    if (group == session->extra)
        return true;
    if (session->playback) {
        const bool shown = playback_show(session->playback, group, error);

        session_follow_playback(session);
        return shown;
    }
    if (!monitor_set_extra_group(session->monitor, group, error))
        return false;
    session->extra = group;
    session->schema = monitor_schema(session->monitor);
    if (group)
        hurry(session);
    return true;
}

bool session_measure(struct session *session, const struct cpuset *cpus, struct error *error)
{
    struct arena arena = {0};
    const struct cpu_list list =
        cpuset_count(cpus) ? cpuset_to_list(&arena, cpus) : session->first_schema->measured;
    const bool done = monitor_set_cpus(session->monitor, &list, error);

    if (done) {
        session->narrowed = cpuset_count(cpus);
        hurry(session);
    }
    arena_free(&arena);
    return done;
}

bool session_pin(struct session *session, pid_t thread, const struct cpuset *cpus,
                 struct error *error)
{
    const bool done = monitor_pin(session->monitor, thread, cpus, error);

    session->schema = monitor_schema(session->monitor);
    return done;
}

static void list_file_events(const struct playback *playback, struct arena *arena,
                             struct event_matches *events)
{
    const struct history *const history = playback->run->with_own_groups;
    struct snapshot now = {0};

    history->at(history, playback->playhead_ns, &now);
    for (size_t i = 0; i < now.schema->group_count; i++) {
        const struct bound_group *const group = &now.schema->groups[i];

        for (size_t j = 0; j < group->shown_event_count; j++)
            *ARENA_PUSH(arena, events->items, events->count) = (struct event_match){
                .name = group->events[j].name, .description = group->group->name};
    }
    snapshot_free(&now);
}

bool session_list_events(struct session *session, struct arena *arena, struct event_matches *events,
                         struct error *error)
{
    if (session->playback)
        list_file_events(session->playback, arena, events);
    return session->playback ||
           catalog_search(arena, monitor_catalog(session->monitor), "", events, error);
}

struct spool *session_spool(const struct session *session)
{
    struct workload *const command = session->monitor ? monitor_command(session->monitor) : NULL;

    return command ? workload_spool(command) : NULL;
}

bool session_command_runs(const struct session *session)
{
    return session->monitor && monitor_command_runs(session->monitor);
}

void session_signal_command(struct session *session, int signal_number)
{
    if (session_command_runs(session))
        workload_signal(monitor_command(session->monitor), signal_number);
}
