/* Replaces the wildcards of -e with the tracepoints that they match. */
#include "catalog/lookup/tracepoints.h"
#include "percore/catalog/catalog.h"
#include "percore/snapshot/schema.h"

/* Each takes a descriptor on every CPU, and the kernel needs tens of ms to switch each off. */
#define MATCH_LIMIT 128

static struct name_list find_recorded(struct arena *arena, const struct schema *schema,
                                      const char *pattern)
{
    struct name_list matches = {0};

    for (size_t i = 0; i < schema->group_count; i++) {
        const struct bound_group *const group = &schema->groups[i];

        for (size_t j = 0; j < group->event_count; j++)
            if (tracepoint_matches(pattern, group->events[j].name))
                *ARENA_PUSH(arena, matches.names, matches.count) =
                    arena_strdup(arena, group->events[j].name);
    }
    tracepoint_sort(&matches);
    return matches;
}

static bool find_matches(struct arena *arena, const char *pattern, const struct schema *recorded,
                         struct name_list *matches, struct error *error)
{
    if (recorded)
        *matches = find_recorded(arena, recorded, pattern);
    else if (!tracepoint_find_matches(arena, pattern, matches, error))
        return false;
    if (!matches->count)
        return error_set(error, STATUS_BAD_INPUT, "no tracepoint%s matches '%.200s'",
                         recorded ? " in the file" : "", pattern);
    return recorded || matches->count <= MATCH_LIMIT ||
           error_set(error, STATUS_BAD_INPUT,
                     "'%.200s' matches %zu tracepoints, and a wildcard may match at most %d",
                     pattern, matches->count, MATCH_LIMIT);
}

const struct group *catalog_expand_wildcards(struct arena *arena, const struct group *group,
                                             const struct schema *recorded, struct error *error)
{
    const struct group *expanded = group;

    for (size_t i = 0; expanded && i < group->event_count; i++) {
        const char *const name = group->events[i].name;
        struct name_list matches;

        if (group->events[i].line || !tracepoint_is_pattern(name))
            continue;
        if (!find_matches(arena, name, recorded, &matches, error))
            return NULL;
        expanded = group_replace_event(arena, expanded, name, matches, error);
    }
    return expanded;
}
