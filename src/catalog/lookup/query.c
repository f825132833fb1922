#include "query.h"

#include <fnmatch.h>
#include <string.h>

static const char *const well_known_pmus[] = {
    "cpu",      "cpu_core",      "cpu_atom",   "cpu_lowpower", "armv[89]_*",
    "msr",      "power",         "power_core", "cstate_core",  "cstate_pkg",
    "uncore_*", "cstate_module", "amd_l[23]",  "amd_df",       "amd_umc*",
    "arm_dsu*", "arm_cmn*",      "software",   "apple_*_pmu",
};

const struct core_role *core_role_of(const struct core_type *type)
{
    static const struct core_role roles[] = {
        {"cpu_core", "Core", "cpu"},
        {"cpu_atom", "Atom", "cpu_atom"},
        {"cpu_lowpower", "LowPower_Atom", "cpu_lowpower"},
    };
    static const struct core_role unknown = {"cpu_unknown", "Unknown", "cpu_unknown"};

    if (type->has_unknown_codes)
        return &unknown;
    for (size_t i = 0; type->pmu && i < COUNT_OF(roles); i++)
        if (strcmp(type->pmu, roles[i].pmu) == 0)
            return &roles[i];
    return &roles[0];
}

const char *catalog_exact_key(struct catalog *catalog, size_t core_type)
{
    const struct machine *const machine = catalog->machine;
    const char *midr = NULL;

    CPUSET_EACH(cpu, &machine->online)
        if (!midr && machine->vendor == VENDOR_ARM && machine->cpus[cpu].type == core_type)
            midr = sysfs_text(&catalog->arena, CPU_DIRECTORY "/cpu%u/regs/identification/midr_el1",
                              cpu);
    return midr ?: machine->core_types[core_type].key;
}

/* Returns the length of a PMU's name without a box number such as "_12". */
static size_t stem_length(const struct pmu *pmu)
{
    const char *const last = strrchr(pmu->name, '_');
    const bool numbered = last && last[1] && !last[1 + strspn(last + 1, "0123456789")];

    return numbered && pmu->kind == PMU_SHARED ? (size_t)(last - pmu->name) : strlen(pmu->name);
}

const char *unit_name(struct arena *arena, const struct pmu *pmu)
{
    return arena_strndup(arena, pmu->name, stem_length(pmu));
}

/* Whether the name, after `skipped` bytes of prefix, is the PMU's own or its unit's. */
static bool belongs_to(const struct pmu *pmu, size_t skipped, const char *name)
{
    const size_t length = strlen(name);

    return strncmp(pmu->name + skipped, name, length) == 0 &&
           (!pmu->name[skipped + length] || skipped + length == stem_length(pmu));
}

struct pmu_unit unit_find(struct catalog *catalog, const char *name)
{
    static const char *const prefixes[] = {"", "uncore_"};
    struct pmu_unit unit = {.name = name};

    for (size_t p = 0; p < COUNT_OF(prefixes) && !unit.count; p++) {
        for (size_t i = 0; i < catalog->pmus.count; i++) {
            const struct pmu *const pmu = &catalog->pmus.pmus[i];

            if (text_starts_with(pmu->name, prefixes[p]) &&
                belongs_to(pmu, strlen(prefixes[p]), name))
                *ARENA_PUSH(&catalog->arena, unit.pmus, unit.count) = pmu;
        }
    }
    return unit;
}

struct pmu_unit unit_of_pmu(struct catalog *catalog, const struct pmu *pmu)
{
    return (struct pmu_unit){pmu->name, ARENA_COPY(&catalog->arena, &pmu, 1), 1};
}

bool unit_is_well_known(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(well_known_pmus); i++)
        if (fnmatch(well_known_pmus[i], name, 0) == 0)
            return true;
    return false;
}

const struct pmu *query_core_pmu(const struct query *query)
{
    const char *const name = query->catalog->machine->core_types[query->core_type].pmu;

    return name ? pmu_find(&query->catalog->pmus, name) : NULL;
}

bool query_fail(const struct query *query, const char *cause, const char *advice)
{
    return error_set(query->error, STATUS_UNMEASURABLE, "%s", cause) ||
           error_add_remedy(query->error, (struct remedy){.advice = advice});
}

bool unit_require_core(const struct query *query, struct pmu_unit *unit)
{
    const struct pmu *const core = query_core_pmu(query);

    if (core)
        *unit = unit_of_pmu(query->catalog, core);
    else if (query->catalog->machine->virtual_machine)
        query_fail(query, "this virtual machine has no PMU", "its host can turn one on");
    else
        query_fail(query, "the kernel offers no PMU for this CPU", NULL);
    return core != NULL;
}

bool unit_require(const struct query *query, const char *name, struct pmu_unit *unit)
{
    struct arena *const arena = &query->catalog->arena;
    const char *const module =
        text_starts_with(name, "amd_") ? query->catalog->missing_module : NULL;

    *unit = unit_find(query->catalog, name);
    if (unit->count && (unit->pmus[0]->kind != PMU_CORE || unit->pmus[0] == query_core_pmu(query)))
        return true;

    if (unit->count)
        error_set(query->error, STATUS_UNMEASURABLE, "only the CPUs of %s count it", name);
    else if (module)
        query_fail(query, arena_printf(arena, "the kernel offers no %s PMU", name),
                   arena_printf(arena, "try: sudo modprobe %s", module));
    else if (!text_starts_with(name, "cpu"))
        error_set(query->error, STATUS_UNMEASURABLE, "this machine has no %s PMU", name);
    else if (unit_require_core(query, unit))
        error_set(query->error, STATUS_UNMEASURABLE, "the PMU of these CPUs is %s, not %s",
                  unit->name, name);
    return false;
}

struct encoding *query_answer(const struct query *query, const struct pmu_unit *unit)
{
    struct encoding_term *const term = ARENA_NEW(&query->catalog->arena, struct encoding_term, 1);

    term->weight = 1;
    term->encoding = (struct encoding){
        .pmus = unit->pmus,
        .pmu_count = unit->count,
        .type = unit->pmus[0]->type,
        .scale = 1,
        .unit = "",
    };
    *query->sum = (struct encoding_sum){.terms = term, .count = 1};
    return &term->encoding;
}
