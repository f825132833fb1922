/* Portable names, and the vendors' names that the built-in tables spell out. */
#include "table.h"

#include <string.h>
#include <strings.h>

static const struct event_table *table_for(const struct request *request)
{
    struct catalog *const catalog = request->catalog;
    const struct event_table **const table = &catalog->tables[request->core_type];

    if (!*table)
        *table = table_choose(&catalog->arena, &catalog->machine->core_types[request->core_type]);
    return *table;
}

static bool encode_event(const struct request *request, const char *event)
{
    struct unit core;

    if (strchr(event, '=') && !strchr(event, '/')) {
        if (!unit_require_core(request, &core))
            return false;
        event = arena_printf(&request->catalog->arena, "%s/%s/", core.name, event);
    }
    return encode_builtin(request, event);
}

static bool encode_entry(const struct request *request, const struct table_entry *entry)
{
    struct encoding_term *const terms =
        ARENA_NEW(&request->catalog->arena, struct encoding_term, entry->term_count);

    for (size_t i = 0; i < entry->term_count; i++) {
        if (!encode_event(request, entry->terms[i].event))
            return false;
        terms[i] = request->sum->terms[0];
        terms[i].weight = entry->terms[i].weight;
        /* A weight applies to raw counts, whatever unit the kernel suggests. */
        terms[i].encoding.scale = 1;
        terms[i].encoding.unit = "";
    }
    *request->sum = (struct encoding_sum){.terms = terms, .count = entry->term_count};
    return true;
}

/* The first entry that can be encoded counts; if none can, the first one's cause is given. */
static bool encode_portable(const struct request *request)
{
    const struct event_table *const table = table_for(request);
    struct error cause = {0};
    struct unit core;

    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        if (strcasecmp(entry->name, request->name) != 0 || !entry->term_count ||
            (entry->needs_smt_off && request->catalog->machine->smt))
            continue;
        if (encode_entry(request, entry))
            return true;
        if (cause.status == STATUS_OK)
            cause = *request->error;
    }
    if (cause.status != STATUS_OK)
        *request->error = cause;
    else if (unit_require_core(request, &core))
        error_set(request->error, STATUS_UNMEASURABLE, "no such event is known for %s",
                  table->title);
    return false;
}

static bool is_portable(const char *name)
{
    struct arena scratch = {0};
    const struct portable_list list = portable_names(&scratch);
    bool found = false;

    for (size_t i = 0; !found && i < list.count; i++)
        found = strcasecmp(list.names[i].name, name) == 0;
    arena_free(&scratch);
    return found;
}

/* The first term of the table that has this vendor's name, or NULL. */
static const struct table_term *find_vendor_name(const struct event_table *table, const char *name)
{
    for (size_t i = 0; i < table->entry_count; i++) {
        for (size_t j = 0; j < table->entries[i].term_count; j++) {
            const struct table_term *const term = &table->entries[i].terms[j];

            if (term->vendor_name && strchr(term->event, '=') &&
                strcasecmp(term->vendor_name, name) == 0)
                return term;
        }
    }
    return NULL;
}

static enum lookup find_builtin(const struct request *request)
{
    if (is_portable(request->name))
        return lookup_from(encode_portable(request));

    const struct table_term *const term = find_vendor_name(table_for(request), request->name);

    return term ? lookup_from(encode_event(request, term->event)) : LOOKUP_UNKNOWN;
}

static bool each_builtin(const struct request *request, event_visitor *visit, void *context)
{
    struct arena *const arena = &request->catalog->arena;
    const struct portable_list list = portable_names(arena);
    const struct event_table *const table = table_for(request);
    struct event_entry found = {.origin = table_source.origin};

    for (size_t i = 0; i < list.count; i++) {
        found.name = list.names[i].name;
        found.description = list.names[i].description;
        visit(&found, context);
    }
    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        for (size_t j = 0; j < entry->term_count; j++) {
            found.name = entry->terms[j].vendor_name;
            if (!found.name || find_vendor_name(table, found.name) != &entry->terms[j])
                continue;
            found.description = arena_printf(arena, "Counted for %s", entry->name);
            visit(&found, context);
        }
    }
    return true;
}

const struct event_source table_source = {"built-in", find_builtin, each_builtin, false};
