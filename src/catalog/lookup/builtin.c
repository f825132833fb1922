#include "builtin.h"

#include <string.h>

#include "percore/base/embedded.h"
#include "table.h"

/* Each line of portable.txt, after a comment, holds a name, spaces and the name's description. */
static bool is_portable(struct arena *arena, const char *name)
{
    const char *const start = arena_printf(arena, "\n%s ", name);
    const size_t length = strlen(start);
    const char *line = embedded_find("events", "portable")->text;

    while ((line = strchr(line + 1, '\n')) && strncasecmp(line, start, length) != 0)
        continue;
    return line && !strpbrk(name, " \n#");
}

static enum lookup find_portable(const struct query *query)
{
    struct arena *const arena = &query->catalog->arena;
    const struct table_entry *absent = NULL;
    struct pmu_unit core;

    if (!is_portable(arena, query->name))
        return LOOKUP_UNKNOWN;

    const struct event_table *const table = table_for(query, "events", query->catalog->tables);
    const enum lookup result = table_find(query, table, &absent);

    if (result != LOOKUP_UNKNOWN)
        return result;
    if (!unit_require_core(query, &core))
        return LOOKUP_FAILED;
    if (absent)
        return lookup_from(query_fail(query, absent->cause, absent->advice));
    return lookup_from(query_fail(
        query, arena_printf(arena, "no such event is known for %s", table->title), table->advice));
}

static bool each_portable(const struct query *query, event_visitor *visit, void *context)
{
    char *text = arena_strdup(&query->catalog->arena, embedded_find("events", "portable")->text);

    for (char *line; (line = strsep(&text, "\n"));) {
        const char *const name = strsep(&line, " ");

        if (line && *name != '#')
            visit(&(struct event_entry){name, NULL, text_trim(line), NULL, "built-in"}, context);
    }
    return true;
}

const struct name_provider portable_names = {find_portable, each_portable, false};

/* Whether a term is one vendor's event with its code, and not several umasks or a sysfs name. */
static bool has_vendor_code(const struct table_term *term)
{
    return term->vendor_name && !strchr(term->vendor_name, '{') && strchr(term->event, '=');
}

/* Linux's codes for Intel's fixed counters, which the tables count only under generic names. */
static const struct table_term intel_fixed_events[] = {
    {1, "INST_RETIRED.ANY", "event=0xc0"},
    {1, "CPU_CLK_UNHALTED.THREAD", "event=0x3c"},
    {1, "CPU_CLK_UNHALTED.REF_TSC", "event=0x00,umask=0x03"},
};

static size_t fixed_event_count(const struct query *query)
{
    return query->catalog->machine->vendor == VENDOR_INTEL ? COUNT_OF(intel_fixed_events) : 0;
}

static enum lookup find_vendor_name(const struct query *query)
{
    const struct event_table *const table = table_for(query, "events", query->catalog->tables);

    for (size_t i = 0; i < fixed_event_count(query); i++)
        if (strcasecmp(intel_fixed_events[i].vendor_name, query->name) == 0)
            return lookup_from(table_encode_term(query, &intel_fixed_events[i]));
    for (size_t i = 0; i < table->entry_count; i++) {
        for (size_t j = 0; j < table->entries[i].term_count; j++) {
            const struct table_term *const term = &table->entries[i].terms[j];

            if (has_vendor_code(term) && strcasecmp(term->vendor_name, query->name) == 0)
                return lookup_from(table_encode_term(query, term));
        }
    }
    return LOOKUP_UNKNOWN;
}

static bool each_vendor_name(const struct query *query, event_visitor *visit, void *context)
{
    const struct event_table *const table = table_for(query, "events", query->catalog->tables);

    for (size_t i = 0; i < fixed_event_count(query); i++)
        visit(&(struct event_entry){.name = intel_fixed_events[i].vendor_name,
                                    .description = "The event of a fixed counter",
                                    .origin = "built-in"},
              context);
    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];
        struct event_entry found = {
            .description = arena_printf(&query->catalog->arena, "Counted for %s", entry->name),
            .origin = "built-in",
        };

        for (size_t j = 0; j < entry->term_count; j++) {
            found.name = entry->terms[j].vendor_name;
            if (has_vendor_code(&entry->terms[j]))
                visit(&found, context);
        }
    }
    return true;
}

const struct name_provider builtin_vendor_names = {find_vendor_name, each_vendor_name, false};
