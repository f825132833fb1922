/* A run seen through a window of time, and with other groups than its own. */
#include <string.h>
#include <sys/param.h>

#include "formats.h"
#include "percore/base/number.h"

struct regrouped {
    const struct schema *original, *schema;
};

struct selection {
    struct history history; /* first, so that it converts */
    const struct history *whole;
    struct history_span span;
    struct store *store;
    const struct group **groups; /* none keeps the file's own */
    size_t group_count;
    struct regrouped *known;
    size_t known_count;
};

/* A group can start only when the last of its events does. */
static uint64_t latest_start(const struct schema *schema, const struct bound_group *bound)
{
    uint64_t since_ns = 0;

    for (const struct bound_group *it = schema->groups; it < schema->groups + schema->group_count;
         it++)
        for (size_t i = 0; i < it->event_count; i++)
            for (size_t j = 0; j < bound->event_count && it->since_ns > since_ns; j++)
                if (it->events[i].bindings == bound->events[j].bindings)
                    since_ns = it->since_ns;
    return since_ns;
}

/* With `required`, also fails if the file has nothing for the group. */
static bool regroup_one(const struct selection *selection, const struct schema *schema,
                        const struct group *group, bool required, struct bound_group *bound,
                        struct error *error)
{
    struct store *const store = selection->store;
    const struct bound_group *const own = schema_find_group(schema, group->name);
    const struct resolver resolver = store_resolver(&store->arena, schema, store->format->resolve);

    if (own && (own->group == group || (!group->path && !group->custom))) {
        *bound = *own;
        return true;
    }
    if (!bind_group(&resolver, group, bound, error)) {
        *bound = (struct bound_group){.group = group};
        return false;
    }
    bound->since_ns = latest_start(schema, bound);
    return !required || bind_require(&resolver, bound, error);
}

static const struct schema *regroup(struct selection *selection, const struct schema *original)
{
    struct arena *const arena = &selection->store->arena;

    for (size_t i = selection->known_count; i-- > 0;)
        if (selection->known[i].original == original)
            return selection->known[i].schema;

    struct schema *const schema = ARENA_COPY(arena, original, 1);
    struct bound_group *const groups = ARENA_NEW(arena, struct bound_group, selection->group_count);
    struct error error;

    for (size_t i = 0; i < selection->group_count; i++)
        if (!regroup_one(selection, original, selection->groups[i], false, &groups[i], &error))
            groups[i].missing = arena_strdup(arena, error.text);
    schema->groups = groups;
    schema->group_count = selection->group_count;
    *ARENA_PUSH(arena, selection->known, selection->known_count) =
        (struct regrouped){original, schema};
    return schema;
}

static void finish(const struct history *history, struct snapshot *snapshot)
{
    struct selection *const selection = (struct selection *)history;

    if (selection->group_count)
        snapshot->schema = regroup(selection, snapshot->schema);
}

static struct history_span span(const struct history *history)
{
    return ((const struct selection *)history)->span;
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct selection *const selection = (const struct selection *)history;

    time_ns = MIN(MAX(time_ns, selection->span.oldest_ns), selection->span.newest_ns);
    selection->whole->at(selection->whole, time_ns, snapshot);
    finish(history, snapshot);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct selection *const selection = (const struct selection *)history;

    if (time_ns < selection->span.oldest_ns) {
        at(history, time_ns, snapshot);
        return true;
    }
    if (time_ns >= selection->span.newest_ns ||
        !selection->whole->next(selection->whole, time_ns, snapshot))
        return false;
    finish(history, snapshot);
    return true;
}

/* Samples come a little late, so the one "at 2 s" is seldom at or before 2 s. */
static uint64_t nearest_time(const struct history *history, uint64_t time_ns)
{
    struct snapshot snapshot = {0};

    history->at(history, time_ns, &snapshot);

    uint64_t nearest_ns = snapshot.time_ns;

    if (nearest_ns < time_ns && history->next(history, time_ns, &snapshot) &&
        snapshot.time_ns - time_ns < time_ns - nearest_ns)
        nearest_ns = snapshot.time_ns;
    snapshot_free(&snapshot);
    return nearest_ns;
}

static bool has_time(const struct history *history)
{
    struct snapshot first = {0};

    history->at(history, 0, &first);

    const bool known = schema_has_time(first.schema);

    snapshot_free(&first);
    return known;
}

static bool choose_window(struct selection *selection, struct error *error)
{
    const struct store *const store = selection->store;
    const struct store_settings *const settings = &store->settings;
    const struct history_span whole = selection->whole->span(selection->whole);

    selection->span = whole;
    if (!has_time(selection->whole) && (settings->from_ns || settings->to_ns))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s tells no times, so --from and --to do not apply", store->name);
    if (settings->from_ns)
        selection->span.oldest_ns = nearest_time(selection->whole, settings->from_ns);
    if (settings->to_ns)
        selection->span.newest_ns = nearest_time(selection->whole, settings->to_ns);
    return (!settings->from_ns && !settings->to_ns) ||
           selection->span.oldest_ns < selection->span.newest_ns ||
           error_set(error, STATUS_BAD_INPUT,
                     "no interval of %s lies between --from and --to; it covers %g s to %g s",
                     store->name, seconds_from_ns(whole.oldest_ns),
                     seconds_from_ns(whole.newest_ns));
}

static const struct group *find_group(struct store *store, const struct schema *schema,
                                      const char *name, struct error *error)
{
    const struct bound_group *const own = schema_find_group(schema, name);

    return own ? own->group : catalog_find_group(&store->arena, name, error);
}

static bool choose_groups(struct selection *selection, const struct schema *schema,
                          struct error *error)
{
    struct store *const store = selection->store;
    const struct store_settings *const settings = &store->settings;
    struct bound_group bound;

    for (size_t i = 0; i < settings->group_names.count; i++) {
        const struct group *const group =
            find_group(store, schema, settings->group_names.names[i], error);

        if (!group)
            return false;
        *ARENA_PUSH(&store->arena, selection->groups, selection->group_count) = group;
    }
    if (settings->custom)
        *ARENA_PUSH(&store->arena, selection->groups, selection->group_count) = settings->custom;
    for (size_t i = 0; i < selection->group_count; i++)
        if (!regroup_one(selection, schema, selection->groups[i], true, &bound, error))
            return false;
    return true;
}

static bool select_run(struct store *store, struct run *run, struct error *error)
{
    struct selection *const selection = ARENA_NEW(&store->arena, struct selection, 1);
    struct snapshot last = {0};

    *selection = (struct selection){{span, at, next}, run->history, .store = store};
    if (!choose_window(selection, error))
        return false;
    run->history->at(run->history, selection->span.newest_ns, &last);
    run->history = &selection->history;

    const bool chosen = choose_groups(selection, last.schema, error);

    snapshot_free(&last);
    return chosen;
}

/* The runs of a log may have different events, so it is enough that one has those asked for. */
bool store_select(struct store *store, struct error *error)
{
    const struct store_settings *const settings = &store->settings;
    bool any = false;

    if (!settings->group_names.count && !settings->custom && !settings->from_ns && !settings->to_ns)
        return true;
    for (size_t i = 0; i < store->run_count; i++) {
        if (select_run(store, &store->runs[i], error))
            any = true;
        else if (error->status != STATUS_UNMEASURABLE)
            return false;
    }
    if (any)
        *error = (struct error){0};
    return any;
}
