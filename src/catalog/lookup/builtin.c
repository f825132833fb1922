/* Portable names, and the vendors' names that the built-in tables spell out. */
#include "table.h"

#include <string.h>
#include <strings.h>

/* The machine's key leaves out an Arm core's revision, on which its errata depend. */
static const char *exact_key(struct catalog *catalog, size_t core_type)
{
    const struct machine *const machine = catalog->machine;
    const char *const key = machine->core_types[core_type].key;

    CPUSET_EACH(cpu, &machine->online) {
        if (machine->vendor != VENDOR_ARM || machine->cpus[cpu].type != core_type)
            continue;

        const char *const midr = sysfs_text(
            &catalog->arena, "/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1", cpu);

        if (midr)
            return midr;
    }
    return key ? key : "";
}

static const struct event_table *table_for(const struct query *query)
{
    struct catalog *const catalog = query->catalog;
    const size_t type = query->core_type;

    if (!catalog->tables[type])
        catalog->tables[type] = table_choose(&catalog->arena, "events",
                                             core_role_of(&catalog->machine->core_types[type]),
                                             exact_key(catalog, type));
    return catalog->tables[type];
}

/* "event=0x51" and "/slots/" belong to the core PMU. Anything else is a whole name. */
static bool encode_term(const struct query *query, const struct table_term *term)
{
    const char *event = term->event;
    struct pmu_unit core;

    if (*event == '/' || text_starts_with(event, "event=")) {
        if (!unit_require_core(query, &core))
            return false;
        event = arena_printf(&query->catalog->arena, *event == '/' ? "%s%s" : "%s/%s/", core.name,
                             event);
    }
    if (!encode_builtin(query, event))
        return false;
    if (!query->sum->terms[0].name)
        query->sum->terms[0].name = term->vendor_name ? term->vendor_name : term->event;
    return true;
}

bool table_encode_entry(const struct query *query, const struct table_entry *entry)
{
    struct encoding_sum sum = {0};

    for (size_t i = 0; i < entry->term_count; i++) {
        if (!encode_term(query, &entry->terms[i]))
            return false;
        for (size_t j = 0; j < query->sum->count; j++) {
            struct encoding_term term = query->sum->terms[j];

            /* A weight applies to raw counts, whatever unit the kernel suggests. */
            term.weight *= entry->terms[i].weight;
            term.encoding.scale = 1;
            term.encoding.unit = "";
            *ARENA_PUSH(&query->catalog->arena, sum.terms, sum.count) = term;
        }
    }
    *query->sum = sum;
    return true;
}

/* The first entry that can be encoded counts; if none can, the first one's cause is user_terms. */
static bool encode_portable(const struct query *query)
{
    const struct event_table *const table = table_for(query);
    struct table_entry lacking = {0};
    struct error cause = {0};
    struct pmu_unit core;

    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        if (strcasecmp(entry->name, query->name) != 0)
            continue;
        if (entry->cause)
            lacking = *entry;
        else if (entry->needs_smt_off && query->catalog->machine->smt)
            lacking = (struct table_entry){.cause = "the threads of a core share it"};
        else if (table_encode_entry(query, entry))
            return true;
        else if (cause.status == STATUS_OK)
            cause = *query->error;
    }
    if (cause.status != STATUS_OK)
        *query->error = cause;
    else if (!unit_require_core(query, &core))
        return false;
    else if (lacking.cause)
        query_fail(query, lacking.cause, lacking.advice);
    else
        query_fail(
            query,
            arena_printf(&query->catalog->arena, "no such event is known for %s", table->title),
            table->advice);
    return false;
}

static bool is_portable(const char *name)
{
    struct arena scratch = {0};
    const struct portable_list list = portable_list_read(&scratch);
    bool found = false;

    for (size_t i = 0; !found && i < list.count; i++)
        found = strcasecmp(list.names[i].name, name) == 0;
    arena_free(&scratch);
    return found;
}

static enum lookup find_portable(const struct query *query)
{
    return is_portable(query->name) ? lookup_from(encode_portable(query)) : LOOKUP_UNKNOWN;
}

static bool each_portable(const struct query *query, event_visitor *visit, void *context)
{
    const struct portable_list list = portable_list_read(&query->catalog->arena);

    for (size_t i = 0; i < list.count; i++)
        visit(&(struct event_entry){.name = list.names[i].name,
                                    .description = list.names[i].description,
                                    .origin = portable_names.origin},
              context);
    return true;
}

const struct name_provider portable_names = {"built-in", find_portable, each_portable, false};

/* Not so for a union of several masks, or for an event that the table takes from sysfs. */
static bool spells_out_event(const struct table_term *term)
{
    return term->vendor_name && !strchr(term->vendor_name, '{') && strchr(term->event, '=');
}

/* Intel's fixed counters in Linux's codes. The tables count them under the kernel's names. */
static const struct table_term intel_fixed_events[] = {
    {1, "INST_RETIRED.ANY", "event=0xc0"},
    {1, "CPU_CLK_UNHALTED.THREAD", "event=0x3c"},
    {1, "CPU_CLK_UNHALTED.REF_TSC", "event=0x00,umask=0x03"},
};

static size_t fixed_event_count(const struct query *query)
{
    return query->catalog->machine->vendor == VENDOR_INTEL ? COUNT_OF(intel_fixed_events) : 0;
}

static enum lookup find_spelled_out(const struct query *query)
{
    const struct event_table *const table = table_for(query);

    for (size_t i = 0; i < fixed_event_count(query); i++)
        if (strcasecmp(intel_fixed_events[i].vendor_name, query->name) == 0)
            return lookup_from(encode_term(query, &intel_fixed_events[i]));
    for (size_t i = 0; i < table->entry_count; i++) {
        for (size_t j = 0; j < table->entries[i].term_count; j++) {
            const struct table_term *const term = &table->entries[i].terms[j];

            if (spells_out_event(term) && strcasecmp(term->vendor_name, query->name) == 0)
                return lookup_from(encode_term(query, term));
        }
    }
    return LOOKUP_UNKNOWN;
}

static bool each_spelled_out(const struct query *query, event_visitor *visit, void *context)
{
    const struct event_table *const table = table_for(query);

    for (size_t i = 0; i < fixed_event_count(query); i++)
        visit(&(struct event_entry){.name = intel_fixed_events[i].vendor_name,
                                    .description = "The event of a fixed counter",
                                    .origin = builtin_vendor_names.origin},
              context);
    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];
        struct event_entry found = {
            .description = arena_printf(&query->catalog->arena, "Counted for %s", entry->name),
            .origin = builtin_vendor_names.origin,
        };

        for (size_t j = 0; j < entry->term_count; j++) {
            found.name = entry->terms[j].vendor_name;
            if (spells_out_event(&entry->terms[j]))
                visit(&found, context);
        }
    }
    return true;
}

const struct name_provider builtin_vendor_names = {"built-in", find_spelled_out, each_spelled_out,
                                                   false};
