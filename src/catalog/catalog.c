/* Creates and frees the catalog, and writes the errors and warnings about event names. */
#include "percore/catalog/catalog.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "catalog/lookup/builtin.h"
#include "catalog/lookup/generic.h"
#include "catalog/lookup/names.h"
#include "catalog/lookup/sysfs.h"
#include "catalog/lookup/tracepoints.h"
#include "catalog/vendor/list.h"
#include "catalog/vendor/vendor.h"
#include "percore/base/note.h"
#include "percore/catalog/likwid/counters.h"
#include "percore/catalog/likwid/names.h"
#include "percore/catalog/lookup/pfm.h"

/* The first provider that knows a name encodes it. */
static const struct name_provider *const providers[] = {
    &generic_names, &portable_names,       &sysfs_names, &tracepoint_names,     &likwid_names,
    &vendor_names,  &builtin_vendor_names, &pfm_names,   &likwid_guessed_names, NULL,
};

struct catalog *catalog_new(const struct machine *machine, const char *events_dir)
{
    struct catalog *const catalog = must_have(calloc(1, sizeof(*catalog)));

    catalog->machine = machine;
    catalog->events_dir = events_dir ? arena_strdup(&catalog->arena, events_dir) : NULL;
    catalog->providers = providers;
    catalog->pmus = pmu_list_read(&catalog->arena);
    if (machine->vendor == VENDOR_AMD && !machine->virtual_machine)
        catalog->missing_module = "amd_uncore";
    for (size_t i = 0; i < catalog->pmus.count; i++)
        if (fnmatch("amd_@(df|nb|l[23]|umc*)", catalog->pmus.pmus[i].name, FNM_EXTMATCH) == 0)
            catalog->missing_module = NULL;
    return catalog;
}

/* Another tool's output does not tell its machine, so it is taken to be this one. */
struct catalog *catalog_for_file(const struct machine *machine, const struct machine *here,
                                 const char *events_dir)
{
    const bool is_known = *machine->core_types[0].key;
    struct catalog *const catalog = catalog_new(is_known ? machine : here, events_dir);

    catalog->is_elsewhere =
        is_known && strcmp(machine->core_types[0].key, here->core_types[0].key) != 0;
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

const char *catalog_missing_module(const struct catalog *catalog)
{
    return catalog->missing_module;
}

const char *catalog_vendor_hint(struct catalog *catalog)
{
    for (size_t type = 0; type < catalog->machine->core_type_count; type++)
        if (!catalog->vendor_lists[type] || catalog->vendor_lists[type]->entries.count)
            return NULL;
    if (catalog->events_dir)
        return arena_printf(&catalog->arena, "%s has no event list for %s", catalog->events_dir,
                            catalog->machine->core_types[0].key);
    return "--events-dir adds the names of the vendor's list";
}

static void offer_entry(const struct event_entry *entry, void *suggestion)
{
    suggestion_offer(suggestion, entry->name);
    if (entry->alias)
        suggestion_offer(suggestion, entry->alias);
}

/* Sets the error if another core type of a hybrid has the name, which is then no typo. */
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

    if (suggestion->idle)
        return error_set(error, STATUS_BAD_INPUT, "no event list here has %.200s", name);
    for (size_t type = 0; type < catalog->machine->core_type_count; type++)
        names_visit(&(struct query){catalog, type, .error = error}, offer_entry, suggestion);
    for (size_t i = 0; terms && i < catalog->pmus.count; i++)
        suggestion_offer(suggestion, arena_printf(arena, "%s%s",
                                                  unit_name(arena, &catalog->pmus.pmus[i]), terms));
    tracepoint_suggest(name, suggestion);
    suggestion_fail(suggestion, "event", error);

    const char *hint = tracepoint_hint(name);

    if (!hint && (catalog->events_dir || strchr(name, '.')))
        hint = catalog_vendor_hint(catalog);
    if (hint)
        error_set(error, STATUS_BAD_INPUT, "%s (%s)", error->text, hint);
    return false;
}

/* Vendors' metrics use these. */
static const struct {
    const char *modifier, *cause;
} uncountable[] = {
    {":retire_latency", "it needs an event's retirement latency, which only sampling gives"},
    {":percore", "it relates a thread's count to that of its whole core"},
};

/* Sets the error if a known name ends in one of perf's other modifiers, as in "cycles:ppp". */
static bool has_unknown_modifier(const struct query *query, const char *name)
{
    const char *const colon = strrchr(name, ':');

    if (!colon ||
        name_resolve(*query, arena_strndup(&query->catalog->arena, name, (size_t)(colon - name)),
                     false) == LOOKUP_UNKNOWN)
        return false;
    for (size_t i = 0; i < COUNT_OF(uncountable); i++)
        if (strcmp(colon, uncountable[i].modifier) == 0)
            return !error_set(query->error, STATUS_UNMEASURABLE, "%s", uncountable[i].cause);
    return !error_set(query->error, STATUS_BAD_INPUT,
                      "'%.40s' is no modifier; there are :u, :k and :uk", colon);
}

static void warn_once(struct catalog *catalog, const char *name, const char *warning)
{
    void **const warned = name_index_slot(&catalog->arena, &catalog->warned, name);

    if (!*warned)
        note("%s %s", name, warning);
    *warned = catalog; /* Any pointer marks the name. */
}

bool catalog_encode(struct catalog *catalog, const char *name, size_t core_type,
                    struct suggestion *suggestion, struct encoding_sum *sum, struct error *error)
{
    const struct query query = {catalog, core_type, .sum = sum, .error = error};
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

bool catalog_encode_event(struct catalog *catalog, const struct group_event *event,
                          size_t core_type, struct suggestion *suggestion, struct encoding_sum *sum,
                          struct error *error)
{
    if (!*event->counter && !*event->options)
        return catalog_encode(catalog, event->name, core_type, suggestion, sum, error);
    if (!catalog_encode(catalog, likwid_name_on_box(catalog, event, core_type), core_type,
                        suggestion, sum, error))
        return false;
    if (sum->count > 1)
        return !*event->options ||
               error_set(error, STATUS_BAD_INPUT, "'%s' is not one counter, so it takes no options",
                         event->name);
    return likwid_narrow_to_box(catalog, event, &sum->terms[0].encoding, error) &&
           likwid_options_apply(&catalog->arena, event->options, &sum->terms[0].encoding, error);
}
