#include "filter.h"

#include <strings.h>
#include <sys/param.h>

#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/catalog/catalog.h"
#include "percore/catalog/metrics/group.h"
#include "percore/catalog/top_down/nodes.h"
#include "percore/store/resolve.h"
#include "percore/store/time_of_day.h"

struct regrouped_schema {
    const struct schema *original, *schema;
};

struct history_filter {
    struct history history; /* first, so that its address is the filter's */
    const struct history *whole;
    struct history_span span;
    struct arena *arena;
    const struct group **groups; /* with none, the history keeps its own groups */
    size_t group_count;
    struct regrouped_schema *known;
    size_t known_count;
};

/* Returns a cached copy of a schema with the filter's groups. A group that fails is left empty. */
static const struct schema *regroup(struct history_filter *filter, const struct schema *original)
{
    struct arena *const arena = filter->arena;

    if (!filter->group_count)
        return original;
    for (size_t i = filter->known_count; i-- > 0;)
        if (filter->known[i].original == original)
            return filter->known[i].schema;

    struct schema *const schema = ARENA_COPY(arena, original, 1);
    struct bound_group *const groups = ARENA_NEW(arena, struct bound_group, filter->group_count);
    struct error error;

    for (size_t i = 0; i < filter->group_count; i++) {
        if (store_bind_group(arena, original, filter->groups[i], false, &groups[i], &error))
            continue;

        const struct group empty = {filter->groups[i]->name, .summary = "", .help = ""};

        groups[i] = (struct bound_group){.group = ARENA_COPY(arena, &empty, 1),
                                         .missing = arena_strdup(arena, error.text)};
    }
    schema->groups = groups;
    schema->group_count = filter->group_count;
    *ARENA_PUSH(arena, filter->known, filter->known_count) =
        (struct regrouped_schema){original, schema};
    return schema;
}

static struct history_span span(const struct history *history)
{
    return ((const struct history_filter *)history)->span;
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    struct history_filter *const filter = (struct history_filter *)history;

    time_ns = MIN(MAX(time_ns, filter->span.oldest_ns), filter->span.newest_ns);
    filter->whole->at(filter->whole, time_ns, snapshot);
    snapshot->schema = regroup(filter, snapshot->schema);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    struct history_filter *const filter = (struct history_filter *)history;

    if (time_ns < filter->span.oldest_ns) {
        at(history, time_ns, snapshot);
        return true;
    }
    if (time_ns >= filter->span.newest_ns || !filter->whole->next(filter->whole, time_ns, snapshot))
        return false;
    snapshot->schema = regroup(filter, snapshot->schema);
    return true;
}

static struct history_filter *filter_new(struct arena *arena, const struct history *whole)
{
    const struct history_filter filter = {{span, at, next, NULL, whole->digests, whole->breakdowns},
                                          whole,
                                          whole->span(whole),
                                          .arena = arena};

    return ARENA_COPY(arena, &filter, 1);
}

struct history *history_filter_group(struct arena *arena, const struct history *history,
                                     const struct group *group)
{
    struct history_filter *const filter = filter_new(arena, history);

    *ARENA_PUSH(arena, filter->groups, filter->group_count) = group;
    return &filter->history;
}

/*
 * Replaces `*time_ns` if its option gave a time of day. A window with both ends may reach beyond
 * the file. A single time outside it is more likely a mistake, such as another time zone.
 */
static bool find_time_of_day(const struct store *store, const struct history *history, bool is_end,
                             uint64_t earliest_ns, uint64_t *time_ns, struct error *error)
{
    const struct store_settings *const settings = &store->settings;
    const char *const option = is_end ? "--to" : "--from";
    const char *const text = is_end ? settings->to_time_of_day : settings->from_time_of_day;
    const bool has_both_ends = (settings->from_ns || settings->from_time_of_day) &&
                               (settings->to_ns || settings->to_time_of_day);
    struct occurrences found = {0};
    struct error outside;

    if (!text)
        return true;
    if (!time_of_day_find(text, history, earliest_ns, &found, &outside))
        return (has_both_ends && (is_end ? found.is_after : found.is_before)) ||
               error_set(error, outside.status, "%s: %s: %s", store->name, option, outside.text);
    *time_ns = found.first_ns;
    /* An end that follows a given start is not in doubt. Other runs are filtered many times. */
    if (found.second_ns && !earliest_ns && store->recordings)
        note("%s takes the first %s in %s; for the next, give its date or %.0fs", option, text,
             store->name, seconds_from_ns(found.second_ns));
    return true;
}

static bool choose_window(const struct store *store, struct arena *arena, struct run *run,
                          struct error *error)
{
    const struct store_settings *const settings = &store->settings;
    const struct history *const history = run->history;
    uint64_t from_ns = settings->from_ns, to_ns = settings->to_ns ?: HISTORY_LATEST;

    if (!store_has_window(settings))
        return true;
    if (!schema_has_time(history_schema_at(history, 0)))
        return error_set(error, STATUS_BAD_INPUT,
                         "%s tells no times, so --from and --to do not apply", store->name);
    if (!find_time_of_day(store, history, false, 0, &from_ns, error) ||
        !find_time_of_day(store, history, true, from_ns, &to_ns, error))
        return false;

    struct history_filter *const filter = filter_new(arena, history);
    const struct period whole = {filter->span.oldest_ns, filter->span.newest_ns};

    filter->span.oldest_ns = history_nearest_ns(history, from_ns);
    filter->span.newest_ns = history_nearest_ns(history, to_ns);
    run->history = &filter->history;
    if (filter->span.oldest_ns < filter->span.newest_ns)
        return true;

    const char *const clock = time_of_day_describe(arena, history_schema_at(history, 0), whole);

    return error_set(error, STATUS_BAD_INPUT,
                     "no interval of %s lies between --from and --to; it covers %g s to %g s%s%s",
                     store->name, seconds_from_ns(whole.from_ns), seconds_from_ns(whole.to_ns),
                     clock ? ", which is " : "", clock ?: "");
}

static const struct group *find_group(struct store *store, const char *name, struct error *error)
{
    void **const slot = name_index_slot(&store->arena, &store->named_groups, name);

    if (!*slot)
        *slot = (void *)catalog_find_group(&store->arena, name, error);
    return *slot;
}

/* `own` is the file's tree, or NULL. One of an older release has only level 1, and no nodes. */
static const struct group *tree_of_level(const struct store *store, struct arena *arena,
                                         const struct bound_group *own)
{
    const uint32_t level = store->settings.level, depth = own ? MAX(tree_depth(own->group), 1) : 0;

    if (!own)
        return catalog_built_in_tree(arena, level);
    if (depth < level)
        note("%s has the tree only down to level %u", store->name, depth);
    return depth > level ? tree_down_to(arena, own->group, level) : own->group;
}

static bool add_named_group(struct store *store, struct history_filter *filter, const char *name,
                            struct error *error)
{
    const struct bound_group *const own =
        schema_find_group(history_schema_at(filter->whole, HISTORY_LATEST), name);
    const struct group *const group = store->settings.level && strcasecmp(name, TOP_DOWN_GROUP) == 0
                                          ? tree_of_level(store, filter->arena, own)
                                      : own ? own->group
                                            : find_group(store, name, error);

    return group &&
           group_list_add(filter->arena, &filter->groups, &filter->group_count, group, error);
}

static const struct group *make_vendor_metrics(struct store *store, const struct machine *machine,
                                               struct error *error)
{
    const struct machine *const here = machine_read(&store->arena, NULL, error);
    struct catalog *const catalog =
        here ? catalog_for_file(machine, here, store->settings.events_dir) : NULL;
    const struct group *const group =
        catalog
            ? catalog_vendor_metrics(&store->arena, catalog, store->settings.metric_names, error)
            : NULL;

    catalog_free(catalog);
    return group;
}

static bool add_vendor_metrics(struct store *store, struct history_filter *filter,
                               struct error *error)
{
    if (!store->vendor_metrics)
        store->vendor_metrics = make_vendor_metrics(
            store, history_schema_at(filter->whole, HISTORY_LATEST)->machine, error);
    return store->vendor_metrics &&
           group_list_add(filter->arena, &filter->groups, &filter->group_count,
                          store->vendor_metrics, error);
}

static bool choose_groups(struct store *store, struct arena *arena, struct run *run,
                          struct error *error)
{
    const struct store_settings *const settings = &store->settings;

    run->with_own_groups = run->history;
    if (!store_has_groups(settings))
        return true;

    struct history_filter *const filter = filter_new(arena, run->history);

    for (size_t i = 0; i < settings->group_names.count; i++)
        if (!add_named_group(store, filter, settings->group_names.names[i], error))
            return false;
    if (settings->custom) { /* A recording may have a group CUSTOM too; then both are shown. */
        const struct group *const custom = catalog_expand_wildcards(
            arena, settings->custom, history_schema_at(filter->whole, HISTORY_LATEST), error);

        if (!custom)
            return false;
        *ARENA_PUSH(arena, filter->groups, filter->group_count) = custom;
    }
    if (settings->metric_names.count && !add_vendor_metrics(store, filter, error))
        return false;
    run->history = &filter->history;
    for (size_t i = 0; i < filter->group_count; i++)
        if (!store_bind_group(arena, history_schema_at(filter->whole, HISTORY_LATEST),
                              filter->groups[i], true, &(struct bound_group){0}, error))
            return false;
    return true;
}

bool history_filter_run(struct store *store, struct arena *arena, struct run *run,
                        struct error *error)
{
    return choose_window(store, arena, run, error) && choose_groups(store, arena, run, error);
}
