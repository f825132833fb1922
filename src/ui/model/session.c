#include "session.h"

#include "percore/base/number.h"

#define EARLY_INTERVAL_NS (200 * NS_PER_MS)

static void request_early_sample(struct session *session)
{
    session->early_sample = session->interval_ns > 2 * EARLY_INTERVAL_NS;
    if (session->early_sample)
        monitor_set_interval(session->monitor, EARLY_INTERVAL_NS);
}

struct session session_open(struct monitor *monitor)
{
    const struct workload *const workload = monitor_workload(monitor);
    struct session session = {
        .monitor = monitor,
        .workload = workload ? workload_tree(workload) : NULL,
        .first_schema = monitor_schema(monitor),
        .interval_ns = monitor_interval_ns(monitor),
    };

    request_early_sample(&session);
    return session;
}

static bool each_group_has_a_sample(const struct session *session)
{
    const struct schema *const schema = session_schema(session);

    for (size_t i = 0; i < schema->group_count; i++)
        if (schema->groups[i].since_ns >= playhead_newest_ns(session->playhead))
            return false;
    return true;
}

static bool awaits_functions(const struct session *session)
{
    struct breakdown_store *const store = monitor_history(session->monitor)->breakdowns;

    return session->wants_functions &&
           store->newest_ns(store, BREAKDOWN_FUNCTIONS) <= session->functions_after_ns;
}

uint32_t session_wait(struct session *session, int fd, int timeout_ms)
{
    if (session->playback)
        return playback_wait(session->playback, session->playhead, fd, timeout_ms);

    const uint32_t events = monitor_wait(session->monitor, fd, timeout_ms);

    if (session->early_sample && events & MONITOR_SAMPLE && each_group_has_a_sample(session) &&
        !awaits_functions(session))
        session_set_interval(session, session->interval_ns);
    return events;
}

const struct schema *session_schema(const struct session *session)
{
    return session->monitor ? monitor_schema(session->monitor) : session->playhead->current.schema;
}

const struct schema *session_own_schema(const struct session *session)
{
    return session->playback ? history_schema_at(session->playback->run->history,
                                                 session->playhead->current.time_ns)
                             : session->first_schema;
}

uint64_t session_interval_ns(const struct session *session)
{
    return session->playback
               ? playback_interval_ns(session->playback, session->playhead->current.time_ns)
               : session->interval_ns;
}

bool session_parse_interval(const char *text, uint64_t *interval_ns, struct error *error)
{
    return duration_parse(text, interval_ns, error) &&
           (*interval_ns >= SHORTEST_INTERVAL_NS ||
            error_set(error, STATUS_BAD_INPUT, "the shortest interval is %u us",
                      (unsigned)(SHORTEST_INTERVAL_NS / NS_PER_US)));
}

void session_set_interval(struct session *session, uint64_t interval_ns)
{
    session->interval_ns = interval_ns;
    session->early_sample = false;
    monitor_set_interval(session->monitor, interval_ns);
}

static const struct group *extra_group(const struct session *session)
{
    return session->playback ? session_schema(session)->groups[0].group : session->extra;
}

bool session_bind_group(const struct session *session, const struct group *group,
                        struct bound_group *bound, struct error *error)
{
    const struct playback *const playback = session->playback;

    return playback ? store_bind_at(playback->store, playback->run, group,
                                    session->playhead->current.time_ns, bound, error)
                    : monitor_bind_group(session->monitor, group, bound, error);
}

bool session_check_group(const struct session *session, const struct group *group,
                         struct error *error)
{
    return session->playback ? session_bind_group(session, group, &(struct bound_group){0}, error)
                             : monitor_check_group(session->monitor, group, error);
}

/* If that fails, the table lacks only what would have cost more. */
void session_open_keys(struct session *session, enum by by)
{
    if (by == BY_FUNCTION)
        session->sampling_failure.status = STATUS_OK;
    if (session->monitor && by == BY_IRQ)
        monitor_raise_tracking(session->monitor, BREAKDOWN_IRQS, TRACKING_NAMED,
                               &(struct error){0});
}

bool session_want_functions(struct session *session, bool is_wanted)
{
    is_wanted &= !session->sampling_failure.status;
    if (!session->monitor || is_wanted == session->wants_functions)
        return true;
    session->functions_after_ns = playhead_newest_ns(session->playhead);
    session->wants_functions =
        monitor_sample_functions(session->monitor, is_wanted, &session->sampling_failure) &&
        is_wanted;
    if (session->wants_functions)
        request_early_sample(session);
    return session->wants_functions == is_wanted;
}

bool session_set_extra_group(struct session *session, const struct group *group,
                             struct error *error)
{
    struct playback *const playback = session->playback;
    const uint64_t time_ns = session->playhead->current.time_ns;

    if (group == extra_group(session))
        return true;
    if (playback) {
        if (!session_bind_group(session, group, &(struct bound_group){0}, error))
            return false;
        playback_choose_group(playback, group);
        session->playhead->history = playback->history;
        playhead_move(session->playhead, group->name, time_ns);
        return true;
    }
    if (!monitor_set_extra_group(session->monitor, group, error))
        return false;
    session->extra = group;
    if (group)
        request_early_sample(session);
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
        request_early_sample(session);
    }
    arena_free(&arena);
    return done;
}

bool session_list_events(const struct session *session, struct arena *arena,
                         struct event_matches *events, struct error *error)
{
    if (!session->playback)
        return catalog_search(arena, monitor_catalog(session->monitor), "", events, error);

    const struct schema *const schema = history_schema_at(session->playback->run->with_own_groups,
                                                          session->playhead->current.time_ns);

    for (size_t i = 0; i < schema->group_count; i++)
        for (size_t j = 0; j < schema->groups[i].shown_event_count; j++)
            *ARENA_PUSH(arena, events->items, events->count) =
                (struct event_match){.name = schema->groups[i].events[j].name,
                                     .description = schema->groups[i].group->name};
    return true;
}

struct scrollback *session_scrollback(const struct session *session)
{
    struct workload *const command = session->monitor ? monitor_command(session->monitor) : NULL;

    return command ? workload_scrollback(command) : NULL;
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
