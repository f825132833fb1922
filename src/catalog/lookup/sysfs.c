/* The events in each PMU's events/ folder. */
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "percore/base/number.h"
#include "query.h"

/* Where one of these is missing, the machine lacks it; the user has not mistyped it. */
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

enum lookup sysfs_event_missing(const struct query *query, const char *unit, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(well_known_events); i++) {
        if (fnmatch(well_known_events[i].events, name, FNM_EXTMATCH) != 0)
            continue;
        if (!unit)
            return lookup_from(
                error_set(query->error, STATUS_UNMEASURABLE, "no PMU of this machine has it"));
        if (fnmatch(well_known_events[i].unit, unit, 0) == 0)
            return lookup_from(error_set(query->error, STATUS_UNMEASURABLE,
                                         "this machine's %s PMU has no %s", unit, name));
    }
    return LOOKUP_UNKNOWN;
}

/* Leaves out NAME.scale and its like. */
static struct name_list event_names(struct arena *arena, const struct pmu *pmu)
{
    struct name_list list = sysfs_list(arena, PMU_DIRECTORY "/%s/events", pmu->name);
    size_t kept = 0;

    for (size_t i = 0; i < list.count; i++)
        if (!strchr(list.names[i], '.'))
            list.names[kept++] = list.names[i];
    list.count = kept;
    return list;
}

/* The event's file, whose letter case may differ; or NULL. */
static const char *event_path(struct arena *arena, const struct pmu *pmu, const char *name)
{
    struct arena scratch = {0};
    const struct name_list list = event_names(&scratch, pmu);
    const char *path = NULL;

    for (size_t i = 0; !path && i < list.count; i++)
        if (strcasecmp(list.names[i], name) == 0)
            path = arena_printf(arena, PMU_DIRECTORY "/%s/events/%s", pmu->name, list.names[i]);
    arena_free(&scratch);
    return path;
}

void sysfs_event_suggest(const struct pmu *pmu, struct suggestion *suggestion)
{
    struct arena scratch = {0};
    const struct name_list list = event_names(&scratch, pmu);

    for (size_t i = 0; i < list.count; i++)
        suggestion_offer(suggestion, list.names[i]);
    arena_free(&scratch);
}

/*
 * Arm's PMUs count 0 for a code that they do not implement. Which of the common codes they do
 * implement, Linux tells by giving those a name.
 */
bool sysfs_event_check_arm(const struct query *query, const struct encoding *encoding)
{
    enum {
        SOFTWARE_INCREMENT = 0x00, /* these two never get a name */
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
    const struct name_list list = event_names(&scratch, pmu);
    bool named = !sysfs_exists(PMU_DIRECTORY "/%s/events/cpu_cycles", pmu->name); /* no PMUv3 */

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

static bool has_term(const struct term_list *terms, const char *name)
{
    for (size_t i = 0; i < terms->count; i++)
        if (strcmp(terms->items[i].name, name) == 0)
            return true;
    return false;
}

/* A term whose value is "?" must come from the user. */
static bool apply_definition(const struct query *query, struct encoding *encoding,
                             const char *definition)
{
    struct arena *const arena = &query->catalog->arena;
    const struct term_list terms = terms_split(arena, definition);
    const struct term_list user_terms = terms_split(arena, query->terms);

    for (size_t i = 0; i < terms.count; i++) {
        const char *const name = terms.items[i].name;
        const char *const value = terms.items[i].value ? terms.items[i].value : "1";

        if (strcmp(value, "?") != 0) {
            if (!terms_apply(encoding, arena_printf(arena, "%s=%s", name, value), query->error))
                return false;
        } else if (!has_term(&user_terms, name)) {
            return error_set(query->error, STATUS_BAD_INPUT, "it needs a value for %s", name);
        }
    }
    return true;
}

enum lookup sysfs_event_find(const struct query *query, const struct pmu_unit *unit,
                             const char *name)
{
    struct arena *const arena = &query->catalog->arena;
    const char *const path = event_path(arena, unit->pmus[0], name);
    const char *const definition = path ? sysfs_text(arena, "%s", path) : NULL;

    if (!definition)
        return LOOKUP_UNKNOWN;

    struct encoding *const encoding = query_answer(query, unit);
    const char *const scale = sysfs_text(arena, "%s.scale", path);
    const char *const label = sysfs_text(arena, "%s.unit", path);

    encoding->scale = scale ? strtod(scale, NULL) : 1;
    encoding->unit = label ? label : "";
    encoding->snapshot = sysfs_exists("%s.snapshot", path);
    if (!isnormal(encoding->scale))
        return lookup_from(
            error_set(query->error, STATUS_UNMEASURABLE, "%s.scale holds no number", path));
    return lookup_from(apply_definition(query, encoding, definition));
}

/* False for the second and later boxes of a unit. */
static bool starts_unit(struct arena *arena, const struct pmu_list *list, size_t index)
{
    return index == 0 || strcmp(unit_name(arena, &list->pmus[index - 1]),
                                unit_name(arena, &list->pmus[index])) != 0;
}

static enum lookup find_bare(const struct query *query)
{
    struct catalog *const catalog = query->catalog;
    struct arena *const arena = &catalog->arena;
    const struct pmu *const core = query_core_pmu(query);
    const char *owner = NULL;
    struct pmu_unit unit;

    /* No sysfs name has a dot and most vendors' names do, which spares reading every PMU. */
    if (strchr(query->name, '.'))
        return LOOKUP_UNKNOWN;
    if (core && event_path(arena, core, query->name))
        owner = core->name;
    for (size_t i = 0; (!core || owner != core->name) && i < catalog->pmus.count; i++) {
        const struct pmu *const pmu = &catalog->pmus.pmus[i];

        if (!starts_unit(arena, &catalog->pmus, i) || !event_path(arena, pmu, query->name))
            continue;
        if (owner && pmu->kind != PMU_CORE)
            return lookup_from(error_set(query->error, STATUS_BAD_INPUT,
                                         "several PMUs have it; write %s/%s/ or %s/%s/", owner,
                                         query->name, unit_name(arena, pmu), query->name));
        owner = unit_name(arena, pmu);
    }
    if (!owner)
        return sysfs_event_missing(query, NULL, query->name);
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

        const struct name_list list = event_names(arena, pmu);

        for (size_t j = 0; j < list.count; j++) {
            const struct event_entry entry = {
                .name = arena_printf(arena, "%s/%s/", unit_name(arena, pmu), list.names[j]),
                .alias = list.names[j],
                .description = "",
                .origin = sysfs_names.origin,
            };

            visit(&entry, context);
        }
    }
    return true;
}

const struct name_provider sysfs_names = {"sysfs", find_bare, each_named, false};
