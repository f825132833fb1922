/* Searching the names and descriptions of all sources. */
#include <search.h>
#include <string.h>
#include <strings.h>

#include "catalog/lookup/query.h"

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

static void keep(void *name)
{
    (void)name;
}

bool event_entry_mentions(const struct event_entry *entry, const char *text)
{
    const char *const texts[] = {entry->name, entry->alias, entry->description, entry->detail};
    struct arena scratch = {0};
    bool mentioned = true;

    for (char *rest = arena_strdup(&scratch, text); mentioned && rest;) {
        const char *const word = strsep(&rest, " ");

        mentioned = false;
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            mentioned |= texts[i] && strcasestr(texts[i], word);
    }
    arena_free(&scratch);
    return mentioned;
}

static void encode_match(const struct event_search *search, struct event_match *match)
{
    struct query query = search->query;
    struct error error = {.text = "this is not a name that -e accepts"};

    query.sum = &match->sum;
    query.error = &error;
    if (name_resolve(query, match->name, true) != LOOKUP_FOUND) {
        match->sum = (struct encoding_sum){0};
        match->refusal = arena_strdup(search->arena, error.text);
    }
}

/* Whether an event that is counted outside the cores was found for an earlier core type. */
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

/* A name that an earlier source has is hidden by it. */
static void collect(const struct event_entry *entry, void *context)
{
    struct event_search *const search = context;
    struct arena *const arena = search->arena;
    struct event_matches *const matches = search->matches;

    if (tfind(entry->name, &search->seen, compare_names))
        return;

    struct event_match match = {
        .name = arena_strdup(arena, entry->name),
        .core_type = search->query.core_type,
    };

    must_have(tsearch(match.name, &search->seen, compare_names));
    if (!event_entry_mentions(entry, search->text))
        return;
    match.description = arena_strdup(arena, entry->description);
    match.origin = arena_strdup(arena, entry->origin);
    encode_match(search, &match);
    if (match.core_type == 0 || !merge_with_earlier(matches, &match))
        *ARENA_PUSH(arena, matches->items, matches->count) = match;
}

bool catalog_search(struct arena *arena, struct catalog *catalog, const char *text,
                    struct event_matches *matches, struct error *error)
{
    struct event_search search = {
        .arena = arena, .query.catalog = catalog, .text = text, .matches = matches};
    bool searched = true;

    *matches = (struct event_matches){0};
    for (size_t type = 0; searched && type < catalog->machine->core_type_count; type++) {
        search.query.core_type = type;
        search.seen = NULL;
        searched = catalog_each_event(catalog, type, collect, &search, error);
        tdestroy(search.seen, keep);
    }
    return searched;
}
