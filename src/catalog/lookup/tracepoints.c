/* Events named SYSTEM:EVENT, from tracefs. */
#include <fnmatch.h>
#include <string.h>

#include "query.h"

#define TRACEFS "/sys/kernel/tracing"
#define TRACING_DIRECTORY TRACEFS "/events"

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

const struct name_provider tracepoint_names = {"tracefs", find_tracepoint, NULL, false};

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
    return "tracepoints need root, and 'sudo mount -t tracefs nodev " TRACEFS "'";
}
