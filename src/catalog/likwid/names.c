#include "percore/catalog/likwid/names.h"

#include <string.h>

#include "catalog/lookup/builtin.h"
#include "catalog/lookup/table.h"
#include "catalog/vendor/vendor.h"
#include "percore/catalog/lookup/pfm.h"

static enum lookup find_alias(const struct query *query)
{
    const struct event_table *const table =
        table_for(query, "likwid", query->catalog->likwid_tables);
    const struct table_entry *absent = NULL;
    const enum lookup result = table_find(query, table, &absent);

    if (result == LOOKUP_UNKNOWN && absent)
        return lookup_from(query_fail(query, absent->cause, absent->advice));
    return result;
}

static bool each_alias(const struct query *query, event_visitor *visit, void *context)
{
    const struct event_table *const table =
        table_for(query, "likwid", query->catalog->likwid_tables);

    for (size_t i = 0; i < table->entry_count; i++) {
        const struct table_entry *const entry = &table->entries[i];

        if (entry->cause)
            continue;
        visit(&(struct event_entry){.name = entry->name,
                                    .description = arena_printf(
                                        &query->catalog->arena, "LIKWID's name for %s",
                                        entry->terms[0].vendor_name ?: entry->terms[0].event),
                                    .origin = "LIKWID"},
              context);
    }
    return true;
}

const struct name_provider likwid_names = {find_alias, each_alias, false};

/* LIKWID joins an event and its umask with '_' where the vendors have '.', so try each '_'. */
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

const struct name_provider likwid_guessed_names = {find_guessed, NULL, true};

#define PACKAGE_ENERGY "power/energy-pkg/", "rapl.package", "powercap.package"

static const struct {
    const char *name;
    const char *events[4];
} registers[] = {
    {"TEMP_CORE", {"msrdev.temperature", "hwmon.temperature"}},
    {"PWR_PKG_ENERGY", {PACKAGE_ENERGY}},
    {"PWR_PP0_ENERGY", {"power/energy-cores/", "rapl.cores", "powercap.cores"}},
    {"PWR_PP1_ENERGY", {"power/energy-gpu/", "rapl.gpu", "powercap.gpu"}},
    {"PWR_DRAM_ENERGY", {"power/energy-ram/", "rapl.dram", "powercap.dram"}},
    {"PWR_PLATFORM_ENERGY", {"power/energy-psys/", "rapl.platform", "powercap.platform"}},
    {"RAPL_PKG_ENERGY", {PACKAGE_ENERGY}},
    {"RAPL_CORE_ENERGY", {"rapl.core", "power_core/energy-core/"}},
    {"ACTUAL_CPU_CLOCK", {"msr.aperf", "msrdev.aperf"}},
    {"MAX_CPU_CLOCK", {"msr.mperf", "msrdev.mperf"}},
};

const char *const *likwid_register_events(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        if (strcasecmp(registers[i].name, name) == 0)
            return registers[i].events;
    return NULL;
}
