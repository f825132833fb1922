/*
 * CPUs are of one type if they have the same PMU and the same design. The PMU alone is not enough,
 * as there may be none, or one for unlike cores. A type exists once its first CPU is online.
 */
#include "core_types.h"

#include <stdlib.h>
#include <string.h>

#include "identity.h"
#include "percore/base/sysfs.h"
#include "percore/machine/pmu.h"

enum {
    P_CORE_L1D_KIB = 48, /* In each of Intel's hybrids, the E-cores have 32. */
};

/* Lakefield, then Alder, Raptor, Meteor, Arrow, Lunar and Panther Lake. */
#define INTEL_HYBRID_MODELS "\x8a\x97\x9a\xb7\xba\xbf\xaa\xac\xb5\xc5\xc6\xbd\xcc"

/* Ranks the PMUs of Intel's hybrids, from 1 for the slowest cores. Any other PMU, or none, is 0. */
static int64_t hybrid_pmu_rank(const char *pmu)
{
    static const char *const names[] = {"cpu_lowpower", "cpu_atom", "cpu_core"};

    for (size_t i = 0; pmu && i < COUNT_OF(names); i++)
        if (strcmp(pmu, names[i]) == 0)
            return (int64_t)i + 1;
    return 0;
}

/* Returns the name of a CPU's core PMU, or NULL. The PMU "cpu" lists no CPUs, and serves all. */
static const char *pmu_of(const struct pmu_list *pmus, uint32_t cpu)
{
    for (const struct pmu *pmu = pmus->pmus; pmu < pmus->pmus + pmus->count; pmu++)
        if (pmu->kind == PMU_CORE && (cpuset_has(&pmu->cpus, cpu) || strcmp(pmu->name, "cpu") == 0))
            return pmu->name;
    return NULL;
}

/* Intel's design is told by the L1D size, since CPUID would have to run on each CPU in turn. */
static int64_t read_design(struct arena *scratch, const struct machine *machine, const char *pmu,
                           uint32_t cpu)
{
    if (machine->vendor == VENDOR_ARM)
        return identity_midr(cpu);
    if (machine->vendor != VENDOR_INTEL || hybrid_pmu_rank(pmu))
        return 0;
    return strtol(sysfs_text(scratch, CPU_DIRECTORY "/cpu%u/cache/index0/size", cpu) ?: "", NULL,
                  10);
}

static int64_t read_strength(const struct machine *machine, const struct core_type *type,
                             uint32_t cpu)
{
    int64_t strength = hybrid_pmu_rank(type->pmu);

    if (strength)
        return strength;
    if (machine->vendor == VENDOR_INTEL)
        return type->design;
    sysfs_integer(&strength, CPU_DIRECTORY "/cpu%u/cpu_capacity", cpu);
    return strength;
}

/* Returns the index of the type, or core_type_count if the type is new. */
static size_t find_type(const struct machine *machine, const struct core_type *wanted)
{
    size_t index = 0;

    while (index < machine->core_type_count &&
           (machine->core_types[index].design != wanted->design ||
            strcmp(machine->core_types[index].pmu ?: "", wanted->pmu ?: "") != 0))
        index++;
    return index;
}

/* Inserts a type so that the types from `first_new` on stay sorted, fastest first. */
static void add_type(struct arena *arena, struct machine *machine, struct core_type type,
                     uint32_t cpu, size_t first_new)
{
    size_t index = machine->core_type_count++;

    type.pmu = type.pmu ? arena_strdup(arena, type.pmu) : NULL;
    type.key = identity_key(arena, machine, cpu);
    type.strength = read_strength(machine, &type, cpu);
    for (; index > first_new && machine->core_types[index - 1].strength < type.strength; index--)
        machine->core_types[index] = machine->core_types[index - 1];
    machine->core_types[index] = type;
}

static const char *name_of(struct arena *arena, const struct machine *machine,
                           const struct core_type *type)
{
    size_t rank = 0;

    if (machine->core_type_count == 1)
        return "all";
    for (const struct core_type *other = machine->core_types;
         other < machine->core_types + machine->core_type_count; other++)
        rank +=
            other->strength > type->strength || (other->strength == type->strength && other < type);
    return rank < 2 ? (rank ? "E" : "P") : arena_printf(arena, "E%zu", rank);
}

/* A virtual CPU may move between the host's core types, whatever caches it claims to have. */
static bool has_unknown_codes(const struct machine *machine, const struct core_type *type)
{
    const bool is_hybrid = machine_is_intel_model(machine, INTEL_HYBRID_MODELS) ||
                           (machine->vendor == VENDOR_INTEL && machine->core_type_count > 1);

    return is_hybrid && !hybrid_pmu_rank(type->pmu) &&
           (type->design != P_CORE_L1D_KIB || machine->virtual_machine);
}

void core_types_assign(struct arena *arena, struct machine *machine, const struct cpuset *cpus)
{
    struct arena scratch = {0};
    const struct pmu_list pmus = pmu_list_read_cores(&scratch);
    const struct core_type *const earlier = machine->core_types;
    const size_t first_new = machine->core_type_count;
    struct core_type *const of_cpu = ARENA_NEW(&scratch, struct core_type, machine->cpu_limit);

    machine->core_types = ARENA_NEW(arena, struct core_type, CORE_TYPE_LIMIT);
    for (size_t i = 0; i < first_new; i++)
        machine->core_types[i] = earlier[i];
    CPUSET_EACH(cpu, cpus) {
        of_cpu[cpu].pmu = pmu_of(&pmus, cpu);
        of_cpu[cpu].design = read_design(&scratch, machine, of_cpu[cpu].pmu, cpu);
        if (find_type(machine, &of_cpu[cpu]) == machine->core_type_count &&
            machine->core_type_count < CORE_TYPE_LIMIT)
            add_type(arena, machine, of_cpu[cpu], cpu, first_new);
    }
    CPUSET_EACH(cpu, cpus)
        machine->cpus[cpu].type = (uint32_t)find_type(machine, &of_cpu[cpu]);
    for (size_t i = 0; i < machine->core_type_count; i++) {
        struct core_type *const type = &machine->core_types[i];

        type->name = name_of(arena, machine, type);
        type->has_unknown_codes = has_unknown_codes(machine, type);
    }
    arena_free(&scratch);
}
