#include "sysfs.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "terms.h"

/* If one of these events is missing, the machine lacks it, and the user has not mistyped it. */
static const struct {
    const char *unit;
    const char *events;
} well_known_events[] = {
    {"msr", "@(tsc|aperf|mperf|pperf|smi|ptsc|irperf|cpu_thermal_margin)"},
    {"power", "energy-@(pkg|cores|ram|gpu|psys)"},
    {"power_core", "energy-core"},
    {"cstate_*", "c@([1-9]|10)-residency"},
    {"cpu*", "@(slots|mem-loads|mem-stores)"},
    {"cpu*",
     "topdown-@(retiring|bad-spec|[fb]e-bound|heavy-ops|br-mispredict|fetch-lat|mem-bound)"},
    {"uncore_imc*", "@(cas_count_@(read|write)?(_sch[01])|data_@(read|write)?(s)|data_total)"},
};

enum lookup sysfs_event_missing(const struct query *query, const struct pmu *pmu)
{
    for (size_t i = 0; i < COUNT_OF(well_known_events); i++) {
        if (fnmatch(well_known_events[i].events, query->name, FNM_EXTMATCH) != 0)
            continue;
        if (!pmu)
            return lookup_from(query_fail(query, "no PMU of this machine has it", NULL));
        if (fnmatch(well_known_events[i].unit, pmu->name, 0) == 0)
            return lookup_from(error_set(query->error, STATUS_UNMEASURABLE,
                                         "this machine's %s PMU has no %s", pmu->name,
                                         query->name));
    }
    return LOOKUP_UNKNOWN;
}

/* Lists a PMU's events, without the files of their attributes, such as NAME.scale. */
static struct name_list event_names(struct catalog *catalog, const struct pmu *pmu)
{
    struct arena *const arena = &catalog->arena;
    void **const known = name_index_slot(arena, &catalog->sysfs_events, pmu->name);

    if (!*known) {
        const struct name_list files = sysfs_list(arena, PMU_DIRECTORY "/%s/events", pmu->name);
        struct name_list *const list = *known = ARENA_NEW(arena, struct name_list, 1);

        for (size_t i = 0; i < files.count; i++)
            if (!strchr(files.names[i], '.'))
                *ARENA_PUSH(arena, list->names, list->count) = files.names[i];
    }
    return *(const struct name_list *)*known;
}

/* Returns the path of an event's file, whose letter case may differ, or NULL. */
static const char *event_path(struct catalog *catalog, const struct pmu *pmu, const char *name)
{
    const struct name_list list = event_names(catalog, pmu);

    for (size_t i = 0; i < list.count; i++)
        if (strcasecmp(list.names[i], name) == 0)
            return arena_printf(&catalog->arena, PMU_DIRECTORY "/%s/events/%s", pmu->name,
                                list.names[i]);
    return NULL;
}

bool sysfs_event_fail_unknown(const struct query *query, const struct pmu *pmu)
{
    const struct name_list list = event_names(query->catalog, pmu);
    struct suggestion suggestion = {.wanted = query->name, .best = "config", .distance = SIZE_MAX};

    for (size_t i = 0; i < list.count; i++)
        suggestion_offer(&suggestion, list.names[i]);
    return suggestion_fail(&suggestion, "event or term", query->error);
}

/* Arm's PMUs count 0 for a code that they lack. Linux names the common codes that they have. */
bool sysfs_event_check_arm(const struct query *query, const struct encoding *encoding)
{
    enum {
        SOFTWARE_INCREMENT = 0x00, /* Linux never names this code or the next. */
        CHAIN = 0x1e,
        LAST_COMMON = 0x3f,
        CODE_MASK = 0xffff,
    };
    const struct pmu *const pmu = encoding->pmus[0];
    const uint64_t code = encoding->config[0] & CODE_MASK;

    if (query->catalog->machine->vendor != VENDOR_ARM || pmu->kind != PMU_CORE ||
        (encoding->type != pmu->type && encoding->type != PERF_TYPE_RAW) ||
        code == SOFTWARE_INCREMENT || code == CHAIN || code > LAST_COMMON)
        return true;

    struct arena scratch = {0};
    const struct name_list list = event_names(query->catalog, pmu);
    /* A PMU without cpu_cycles is no PMUv3, so its codes are its own. */
    bool named = !sysfs_exists(PMU_DIRECTORY "/%s/events/cpu_cycles", pmu->name);

    for (size_t i = 0; i < list.count && !named; i++) {
        const char *const text =
            sysfs_text(&scratch, PMU_DIRECTORY "/%s/events/%s", pmu->name, list.names[i]);
        uint64_t its_code;

        named = text && text_starts_with(text, "event=") &&
                number_parse(text + strlen("event="), &its_code) && its_code == code;
    }
    arena_free(&scratch);
    return named || error_set(query->error, STATUS_UNMEASURABLE,
                              "%s does not list event 0x%02x as implemented, so it would count 0",
                              pmu->name, (unsigned)code);
}

static bool has_term(char *terms, const char *name)
{
    for (struct event_term term; term_next(&terms, &term);)
        if (strcmp(term.name, name) == 0)
            return true;
    return false;
}

/* Applies the terms of an event's file. A term whose value is "?" must come from the user. */
static bool apply_definition(const struct query *query, struct encoding *encoding, char *definition)
{
    for (struct event_term term; term_next(&definition, &term);) {
        if (!term.value || strcmp(term.value, "?") != 0) {
            if (!term_apply(encoding, &term, query->error))
                return false;
        } else if (!has_term(arena_strdup(&query->catalog->arena, query->terms), term.name)) {
            return error_set(query->error, STATUS_BAD_INPUT, "it needs a value for %s", term.name);
        }
    }
    return true;
}

enum lookup sysfs_event_find(const struct query *query, const struct pmu_unit *unit,
                             const char *name)
{
    struct arena *const arena = &query->catalog->arena;
    const char *const path = event_path(query->catalog, unit->pmus[0], name);
    char *const definition = path ? sysfs_text(arena, "%s", path) : NULL;

    if (!definition)
        return LOOKUP_UNKNOWN;

    struct encoding *const encoding = query_answer(query, unit);
    const char *const scale = sysfs_text(arena, "%s.scale", path);

    encoding->scale = scale ? strtod(scale, NULL) : 1;
    encoding->unit = sysfs_text(arena, "%s.unit", path) ?: "";
    encoding->snapshot = sysfs_exists("%s.snapshot", path);
    if (!isnormal(encoding->scale))
        return lookup_from(
            error_set(query->error, STATUS_UNMEASURABLE, "%s.scale holds no number", path));
    return lookup_from(apply_definition(query, encoding, definition));
}

/* Whether a PMU is the first box of its unit, or is no box at all. */
static bool starts_unit(struct arena *arena, const struct pmu_list *list, size_t index)
{
    return index == 0 || strcmp(unit_name(arena, &list->pmus[index - 1]),
                                unit_name(arena, &list->pmus[index])) != 0;
}

/* Finds a name that has no PMU before it. The core PMU wins; two other PMUs are ambiguous. */
static enum lookup find_bare(const struct query *query)
{
    struct catalog *const catalog = query->catalog;
    struct arena *const arena = &catalog->arena;
    const struct pmu *const core = query_core_pmu(query);
    const char *owner = NULL;
    struct pmu_unit unit;

    /* Most vendors' names have a dot and no sysfs name has, so this spares reading every PMU. */
    if (strchr(query->name, '.'))
        return LOOKUP_UNKNOWN;
    if (core && event_path(query->catalog, core, query->name))
        owner = core->name;
    for (size_t i = 0; (!core || owner != core->name) && i < catalog->pmus.count; i++) {
        const struct pmu *const pmu = &catalog->pmus.pmus[i];

        if (!starts_unit(arena, &catalog->pmus, i) || !event_path(query->catalog, pmu, query->name))
            continue;
        if (owner && pmu->kind != PMU_CORE)
            return lookup_from(error_set(query->error, STATUS_BAD_INPUT,
                                         "several PMUs have it; write %s/%s/ or %s/%s/", owner,
                                         query->name, unit_name(arena, pmu), query->name));
        owner = unit_name(arena, pmu);
    }
    if (!owner)
        return sysfs_event_missing(query, NULL);
    if (!unit_require(query, owner, &unit))
        return LOOKUP_FAILED;
    return sysfs_event_find(query, &unit, query->name);
}

static bool each_named(const struct query *query, event_visitor *visit, void *context)
{
    struct arena *const arena = &query->catalog->arena;
    const struct pmu_list *const pmus = &query->catalog->pmus;

    for (size_t i = 0; i < pmus->count; i++) {
        const struct pmu *const pmu = &pmus->pmus[i];

        if (!starts_unit(arena, pmus, i) || (pmu->kind == PMU_CORE && pmu != query_core_pmu(query)))
            continue;

        const struct name_list list = event_names(query->catalog, pmu);

        for (size_t j = 0; j < list.count; j++) {
            const char *const name =
                arena_printf(arena, "%s/%s/", unit_name(arena, pmu), list.names[j]);

            visit(&(struct event_entry){name, list.names[j], "", .origin = "sysfs"}, context);
        }
    }
    return true;
}

const struct name_provider sysfs_names = {find_bare, each_named, false};
