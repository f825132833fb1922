#include "tracepoints.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define TRACEFS "/sys/kernel/tracing"
#define TRACING_DIRECTORY TRACEFS "/events"
#define TRACEFS_HINT "tracepoints need root, and 'sudo mount -t tracefs nodev " TRACEFS "'"

static enum lookup find_tracepoint(const struct query *query)
{
    const char *const colon = strchr(query->name, ':');
    int64_t id;
    struct pmu_unit unit;

    if (!colon || !sysfs_integer(&id, TRACING_DIRECTORY "/%.*s/%s/id", (int)(colon - query->name),
                                 query->name, colon + 1))
        return LOOKUP_UNKNOWN;
    if (!unit_require(query, "tracepoint", &unit))
        return LOOKUP_FAILED;
    query_answer(query, &unit)->config[0] = (uint64_t)id;
    return LOOKUP_FOUND;
}

const struct name_provider tracepoint_names = {find_tracepoint, NULL, false};

void tracepoint_suggest(const char *name, struct suggestion *suggestion)
{
    const int system_bytes = (int)strcspn(name, ":");
    struct arena scratch = {0};
    const struct name_list list =
        sysfs_list(&scratch, TRACING_DIRECTORY "/%.*s", system_bytes, name);

    for (size_t i = 0; i < list.count; i++)
        suggestion_offer(suggestion,
                         arena_printf(&scratch, "%.*s:%s", system_bytes, name, list.names[i]));
    arena_free(&scratch);
}

const char *tracepoint_hint(const char *name)
{
    if (fnmatch("+([a-z0-9_]):[a-z][a-z][a-z]*", name, FNM_EXTMATCH) != 0 ||
        sysfs_exists(TRACING_DIRECTORY))
        return NULL;
    return TRACEFS_HINT;
}

bool tracepoint_is_pattern(const char *name)
{
    return strchr(name, ':') && strpbrk(name, "*?[") && !strchr(name, '/');
}

struct tracepoint_name {
    const char *system, *event;
    const char *modifiers; /* with the colon before them, or "" */
};

static struct tracepoint_name split(struct arena *arena, const char *name)
{
    const char *const colon = strchrnul(name, ':'), *const event = colon + (*colon == ':');
    const char *const modifiers = strchrnul(event, ':');

    return (struct tracepoint_name){arena_strndup(arena, name, (size_t)(colon - name)),
                                    arena_strndup(arena, event, (size_t)(modifiers - event)),
                                    modifiers};
}

bool tracepoint_matches(const char *pattern, const char *name)
{
    struct arena scratch = {0};
    const struct tracepoint_name wanted = split(&scratch, pattern), found = split(&scratch, name);
    /* In "cycles:u" the colon starts a modifier. */
    const bool matches = found.event[strspn(found.event, "ukhHGpP")] &&
                         fnmatch(wanted.system, found.system, 0) == 0 &&
                         fnmatch(wanted.event, found.event, 0) == 0 &&
                         (!*wanted.modifiers || strcmp(wanted.modifiers, found.modifiers) == 0);

    arena_free(&scratch);
    return matches;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void tracepoint_sort(struct name_list *list)
{
    size_t kept = 0;

    if (list->count)
        qsort((void *)list->names, list->count, sizeof(*list->names), compare_names);
    for (size_t i = 0; i < list->count; i++)
        if (!kept || strcmp(list->names[kept - 1], list->names[i]) != 0)
            list->names[kept++] = list->names[i];
    list->count = kept;
}

bool tracepoint_find_matches(struct arena *arena, const char *pattern, struct name_list *matches,
                             struct error *error)
{
    struct arena scratch = {0};
    const struct tracepoint_name wanted = split(&scratch, pattern);
    const struct name_list systems = sysfs_list(&scratch, TRACING_DIRECTORY);

    *matches = (struct name_list){0};
    for (size_t i = 0; i < systems.count; i++) {
        const char *const system = systems.names[i];

        if (fnmatch(wanted.system, system, 0) != 0)
            continue;

        const struct name_list events = sysfs_list(&scratch, TRACING_DIRECTORY "/%s", system);

        /* Beside the tracepoints lie files such as `enable`, and events that only ftrace has. */
        for (size_t j = 0; j < events.count; j++)
            if (fnmatch(wanted.event, events.names[j], 0) == 0 &&
                sysfs_exists(TRACING_DIRECTORY "/%s/%s/id", system, events.names[j]))
                *ARENA_PUSH(arena, matches->names, matches->count) =
                    arena_printf(arena, "%s:%s%s", system, events.names[j], wanted.modifiers);
    }
    arena_free(&scratch);
    tracepoint_sort(matches);
    return systems.count || error_set(error, STATUS_BAD_INPUT,
                                      "no tracepoint matches '%.200s' (" TRACEFS_HINT ")", pattern);
}
