/* The catalog's life, and what it tells the user about a name. */
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/query.h"
#include "percore/base/note.h"

struct catalog *catalog_new(const struct machine *machine, const char *events_dir)
{
    struct catalog *const catalog = must_have(calloc(1, sizeof(*catalog)));
    struct arena *const arena = &catalog->arena;

    catalog->machine = machine;
    catalog->events_dir = events_dir ? arena_strdup(arena, events_dir) : NULL;
    catalog->pmus = pmu_list_read(arena);
    catalog->tables = ARENA_NEW(arena, const struct event_table *, CORE_TYPE_LIMIT);
    catalog->likwid_tables = ARENA_NEW(arena, const struct event_table *, CORE_TYPE_LIMIT);
    catalog->vendor_lists = ARENA_NEW(arena, const struct vendor_list *, CORE_TYPE_LIMIT);
    return catalog;
}

void catalog_set_machine(struct catalog *catalog, const struct machine *machine)
{
    catalog->machine = machine;
}

void catalog_free(struct catalog *catalog)
{
    if (catalog)
        arena_free(&catalog->arena);
    free(catalog);
}

static void offer_entry(const struct event_entry *entry, void *suggestion)
{
    suggestion_offer(suggestion, entry->name);
    if (entry->alias)
        suggestion_offer(suggestion, entry->alias);
}

/* On a hybrid, a name that this core type lacks is no typo if another has it. */
static bool is_known_elsewhere(const struct query *query, const char *name)
{
    const struct machine *const machine = query->catalog->machine;
    struct query other = *query;

    for (other.core_type = 0; other.core_type < machine->core_type_count; other.core_type++) {
        const enum lookup result =
            other.core_type == query->core_type ? LOOKUP_UNKNOWN : name_resolve(other, name, true);

        if (result == LOOKUP_FOUND)
            error_set(query->error, STATUS_UNMEASURABLE, "only the %s cores have it",
                      machine->core_types[other.core_type].name);
        if (result != LOOKUP_UNKNOWN)
            return true;
    }
    return false;
}

static bool fail_unknown(struct catalog *catalog, const char *name, struct suggestion *suggestion,
                         struct error *error)
{
    struct arena *const arena = &catalog->arena;
    const char *const terms = strchr(name, '/');

    for (size_t type = 0; type < catalog->machine->core_type_count; type++)
        catalog_each_event(catalog, type, offer_entry, suggestion, error);
    for (size_t i = 0; terms && i < catalog->pmus.count; i++)
        suggestion_offer(suggestion, arena_printf(arena, "%s%s",
                                                  unit_name(arena, &catalog->pmus.pmus[i]), terms));
    tracepoint_suggest(name, suggestion);
    suggestion_fail(suggestion, "event", error);

    const bool may_be_vendors = catalog->events_dir || strchr(name, '.');
    const char *const hint = tracepoint_hint(name)
                                 ?: may_be_vendors ? catalog_vendor_hint(catalog)
                                                   : NULL;

    if (hint)
        error_set(error, STATUS_BAD_INPUT, "%s (%s)", error->text, hint);
    return false;
}

/* perf has more letters than ours, as in "cycles:ppp". */
static bool has_unknown_modifier(const struct query *query, const char *name)
{
    const char *const colon = strrchr(name, ':');

    if (!colon ||
        name_resolve(*query, arena_strndup(&query->catalog->arena, name, (size_t)(colon - name)),
                     false) == LOOKUP_UNKNOWN)
        return false;
    return !error_set(query->error, STATUS_BAD_INPUT,
                      "'%.40s' is no modifier; there are :u, :k and :uk", colon);
}

static void warn_once(struct catalog *catalog, const char *name, const char *warning)
{
    struct name_list *const warned = &catalog->warned;

    for (size_t i = 0; i < warned->count; i++)
        if (strcmp(warned->names[i], name) == 0)
            return;
    *ARENA_PUSH(&catalog->arena, warned->names, warned->count) =
        arena_strdup(&catalog->arena, name);
    note("%s %s", name, warning);
}

bool catalog_encode(struct catalog *catalog, const char *name, size_t core_type,
                    struct suggestion *suggestion, struct encoding_sum *sum, struct error *error)
{
    const struct query query = {
        .catalog = catalog, .core_type = core_type, .sum = sum, .error = error};
    struct suggestion own = {.wanted = name};
    const enum lookup result = name_resolve(query, name, true);

    if (result == LOOKUP_FOUND && sum->warning)
        warn_once(catalog, name, sum->warning);
    if (result == LOOKUP_FOUND)
        return true;
    if (result == LOOKUP_UNKNOWN && !is_known_elsewhere(&query, name) &&
        !has_unknown_modifier(&query, name))
        return fail_unknown(catalog, name, suggestion ? suggestion : &own, error);
    if (error->status == STATUS_BAD_INPUT)
        error_prefix(error, "event '%.200s': ", name);
    return false;
}
