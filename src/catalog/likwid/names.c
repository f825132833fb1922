/* LIKWID's event names: the tables of likwid/, and a guess at those that they lack. */
#include <string.h>
#include <strings.h>

#include "catalog/lookup/table.h"

static const struct event_table *table_for(const struct query *query)
{
    struct catalog *const catalog = query->catalog;

    if (!catalog->likwid_tables[query->core_type]) {
        const struct core_type *const type = &catalog->machine->core_types[query->core_type];

        catalog->likwid_tables[query->core_type] =
            table_choose(&catalog->arena, "likwid", core_role_of(type), type->key ?: "");
    }
    return catalog->likwid_tables[query->core_type];
}

/* The first entry that can be encoded counts; if none can, the first one's cause is user_terms. */
static enum lookup find_alias(const struct query *query)
{
    const struct event_table *const table = table_for(query);
    struct error cause = {0};

    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        if (strcasecmp(entry->name, query->name) != 0)
            continue;
        if (entry->cause)
            error_set(query->error, STATUS_UNMEASURABLE, "%s", entry->cause);
        else if (table_encode_entry(query, entry))
            return LOOKUP_FOUND;
        if (!cause.status)
            cause = *query->error;
    }
    if (!cause.status)
        return LOOKUP_UNKNOWN;
    *query->error = cause;
    return LOOKUP_FAILED;
}

static bool each_alias(const struct query *query, event_visitor *visit, void *context)
{
    const struct event_table *const table = table_for(query);

    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        if (entry->cause)
            continue;
        visit(&(struct event_entry){.name = entry->name,
                                    .description = arena_printf(
                                        &query->catalog->arena, "LIKWID's name for %s",
                                        entry->terms[0].vendor_name ?: entry->terms[0].event),
                                    .origin = likwid_names.origin},
              context);
    }
    return true;
}

const struct name_provider likwid_names = {"LIKWID", find_alias, each_alias, false};

/* LIKWID joins an event and its mask with '_' where the vendors have '.'. */
static enum lookup find_guessed(const struct query *query)
{
    static const struct name_provider *const lists[] = {&builtin_vendor_names, &vendor_names,
                                                        &pfm_names};
    struct arena *const arena = &query->catalog->arena;
    struct query dotted = *query;

    if (query->name[strspn(query->name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
        return LOOKUP_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *cut = query->name; (cut = strchr(cut, '_')); cut++) {
            dotted.name =
                arena_printf(arena, "%.*s.%s", (int)(cut - query->name), query->name, cut + 1);

            const enum lookup result = lists[i]->find(&dotted);

            if (result == LOOKUP_FOUND && !query->sum->warning)
                query->sum->warning = arena_printf(
                    arena, "is taken as %s; under LIKWID it may have another code", dotted.name);
            if (result == LOOKUP_FOUND ||
                (result == LOOKUP_FAILED && query->error->status == STATUS_UNMEASURABLE))
                return result;
        }
    }
    return LOOKUP_UNKNOWN;
}

const struct name_provider likwid_guessed_names = {"LIKWID", find_guessed, NULL, true};
