#include "constants.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"

#define MIDR_REVISION_MASK UINT64_C(0x00f0000f)
#define NOT_KNOWN (-1)

static double smt_is_on(const struct event_naming *naming)
{
    return naming->catalog->machine->smt;
}

static double threads_per_core(const struct event_naming *naming)
{
    return 1 + smt_is_on(naming);
}

/* Counts the cores or dies in the package of the first CPU. */
static double count_in_package(const struct machine *machine, bool of_dies)
{
    const struct cpuset cpus =
        machine_domain_cpus(machine, DOMAIN_PACKAGE, cpuset_next(&machine->online, 0));
    struct cpuset found = {0};

    CPUSET_EACH(cpu, &cpus)
        cpuset_add(&found, of_dies ? machine->cpus[cpu].die % CPU_LIMIT
                                   : machine->cpus[cpu].instance[DOMAIN_CORE]);
    return (double)cpuset_count(&found);
}

static double cores_per_package(const struct event_naming *naming)
{
    return count_in_package(naming->catalog->machine, false);
}

static double dies_per_package(const struct event_naming *naming)
{
    return count_in_package(naming->catalog->machine, true);
}

static double chas_per_package(const struct event_naming *naming)
{
    const size_t count = unit_find(naming->catalog, "uncore_cha").count;

    return count && !naming->catalog->is_elsewhere ? (double)count : NOT_KNOWN;
}

static double has_persistent_memory(const struct event_naming *naming)
{
    return !naming->catalog->is_elsewhere && sysfs_exists("/sys/firmware/acpi/tables/NFIT");
}

static double arm_slots(const struct event_naming *naming)
{
    const char *const pmu = naming->catalog->machine->core_types[naming->core_type].pmu;
    int64_t slots;

    return pmu && !naming->catalog->is_elsewhere &&
                   sysfs_integer(&slots, PMU_DIRECTORY "/%s/caps/slots", pmu) && slots > 0
               ? (double)slots
               : NOT_KNOWN;
}

/* A constant is a formula, a number that the machine has, or their product. */
static const struct {
    const char *linux_name, *intel_name, *formula;
    double (*number)(const struct event_naming *naming);
} constants[] = {
    {"duration_time", "DURATIONTIMEINSECONDS", "time", NULL},
    {"", "DURATIONTIMEINMILLISECONDS", "1000*time", NULL},
    {"#SYSTEM_TSC_FREQ", "SYSTEM_TSC_FREQ", "1/inverseClock", NULL},
    {"#SMT_on", "HYPERTHREADING_ON", NULL, smt_is_on},
    {"", "THREADS_PER_CORE", NULL, threads_per_core},
    /* A column may be one thread of a core, so it takes the formulas that hold for a thread. */
    {"#core_wide", "", "0", NULL},
    {"#num_cpus_online", "system.sockets[0].cpus.count * system.socket_count", "cpus", NULL},
    {"#num_cpus", "", "cpus", NULL},
    {"#num_packages", "SOCKET_COUNT", "topology.packages", NULL},
    {"#num_dies", "", "topology.packages", dies_per_package},
    {"#num_cores", "", "topology.packages", cores_per_package},
    {"", "CORES_PER_SOCKET", NULL, cores_per_package},
    {"", "CHAS_PER_SOCKET", NULL, chas_per_package},
    {"#has_pmem", "", NULL, has_persistent_memory},
    {"#slots", "", NULL, arm_slots},
    {"NaN", "#NA", "0/0", NULL},
};

const struct formula *constant_value(const struct event_naming *naming, const char *name)
{
    struct arena *const arena = naming->arena;
    uint64_t whole;

    if (number_parse(name, &whole))
        return formula_number(arena, (double)whole);
    for (size_t i = 0; i < COUNT_OF(constants) && *name; i++) {
        if (strcasecmp(name, constants[i].linux_name) != 0 &&
            strcasecmp(name, constants[i].intel_name) != 0)
            continue;

        const double number = constants[i].number ? constants[i].number(naming) : 1;
        const struct formula *const factors[] = {
            formula_number(arena, number),
            constants[i].formula ? formula_parse(arena, constants[i].formula, &(struct error){0})
                                 : NULL};

        if (number == NOT_KNOWN)
            return NULL;
        return !factors[1]   ? factors[0]
               : number == 1 ? factors[1]
                             : formula_call(arena, "*", factors, 2);
    }
    return NULL;
}

bool constant_is_core(const struct event_naming *naming, const char *midr)
{
    const uint64_t wanted = strtoull(midr, NULL, 16);
    const uint64_t own = strtoull(catalog_exact_key(naming->catalog, naming->core_type), NULL, 16);

    return ((own ^ wanted) & ~MIDR_REVISION_MASK) == 0 && own >= wanted;
}
