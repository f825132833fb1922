/* Searches the names and descriptions of all events. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/names.h"
#include "catalog/lookup/tracepoints.h"
#include "percore/catalog/catalog.h"

struct event_search {
    struct arena *arena;
    struct query query;
    const char *text;
    void *seen; /* a tsearch tree of this core type's names */
    struct event_matches *matches;
};

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(a, b);
}

/* Marks an earlier core type's match as shared, if it is this match and uses no core PMU. */
static bool merge_with_earlier(struct event_matches *matches, const struct event_match *match)
{
    if (match->sum.count && match->sum.terms[0].encoding.pmus[0]->kind == PMU_CORE)
        return false;
    for (size_t i = 0; i < matches->count; i++) {
        struct event_match *const earlier = &matches->items[i];

        if (earlier->core_type == match->core_type || strcmp(earlier->name, match->name) != 0 ||
            earlier->sum.count != match->sum.count ||
            (match->refusal && strcmp(earlier->refusal, match->refusal) != 0))
            continue;
        earlier->core_type = ALL_CORE_TYPES;
        return true;
    }
    return false;
}

/* Skips a name that an earlier provider has, since -e would find that one. */
static void collect(const struct event_entry *entry, void *context)
{
    struct event_search *const search = context;
    struct arena *const arena = search->arena;

    if (tfind(entry->name, &search->seen, compare_names))
        return;
    must_have(tsearch(must_have(strdup(entry->name)), &search->seen, compare_names));
    if (!event_entry_mentions(entry, search->text))
        return;

    struct event_match match = {
        .name = arena_strdup(arena, entry->name),
        .description = arena_strdup(arena, entry->description),
        .origin = arena_strdup(arena, entry->origin),
        .core_type = search->query.core_type,
    };
    struct error error = {.text = "this is not a name that -e accepts"};
    const struct query query = {search->query.catalog, match.core_type, .sum = &match.sum,
                                .error = &error};

    if (name_resolve(query, match.name, true) != LOOKUP_FOUND) {
        match.sum = (struct encoding_sum){0};
        match.refusal = arena_strdup(arena, error.text);
    }
    if (match.core_type == 0 || !merge_with_earlier(search->matches, &match))
        *ARENA_PUSH(arena, search->matches->items, search->matches->count) = match;
}

bool catalog_search(struct arena *arena, struct catalog *catalog, const char *text,
                    struct event_matches *matches, struct error *error)
{
    const bool is_pattern = tracepoint_is_pattern(text);
    struct name_list tracepoints = {0};
    bool searched = !is_pattern || tracepoint_find_matches(arena, text, &tracepoints, error);

    *matches = (struct event_matches){0};
    for (size_t type = 0; searched && type < catalog->machine->core_type_count; type++) {
        struct event_search search = {
            arena, {catalog, type, .error = error}, is_pattern ? "" : text, NULL, matches};

        for (size_t i = 0; i < tracepoints.count; i++)
            collect(
                &(struct event_entry){tracepoints.names[i], .description = "", .origin = "tracefs"},
                &search);
        searched = is_pattern || names_visit(&search.query, collect, &search);
        tdestroy(search.seen, free);
    }
    return searched;
}
