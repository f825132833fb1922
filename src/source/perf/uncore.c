#include "uncore.h"

#include <string.h>

/* These PMUs have a smaller domain than the package. */
static const struct {
    const char *prefix;
    enum domain domain;
} pmu_domains[] = {
    {"cstate_core", DOMAIN_CORE},
    {"power_core", DOMAIN_CORE},
    {"cstate_module", DOMAIN_CACHE},
    {"amd_l3", DOMAIN_CACHE},
};

/* Hotplug changes a PMU's cpumask, so it is read each time. */
static struct cpuset read_cpumask(const struct pmu *pmu)
{
    struct cpuset mask;

    sysfs_cpuset(&mask, PMU_DIRECTORY "/%s/cpumask", pmu->name);
    return mask;
}

static struct cpuset read_cpumasks(const struct encoding *encoding)
{
    struct cpuset readers = {0};

    for (size_t box = 0; box < encoding->pmu_count; box++) {
        const struct cpuset mask = read_cpumask(encoding->pmus[box]);

        readers = cpuset_union(&readers, &mask);
    }
    return readers;
}

bool perf_uncore_interrupts(const struct encoding *encoding, const struct cpuset *cpus)
{
    const struct cpuset readers = read_cpumasks(encoding);
    const struct cpuset interrupted = cpuset_intersection(&readers, cpus);

    return cpuset_count(&interrupted);
}

static size_t count_packages(const struct machine *machine, const struct cpuset *cpus)
{
    struct cpuset packages = {0};

    CPUSET_EACH(cpu, cpus)
        if (cpu < machine->cpu_limit)
            cpuset_add(&packages, machine->cpus[cpu].instance[DOMAIN_PACKAGE]);
    return cpuset_count(&packages);
}

/* One of Intel's PMUs stands for a box in every package. One of AMD's belongs to one package. */
enum domain perf_uncore_domain(const struct machine *machine, const struct encoding *encoding)
{
    const char *const name = encoding->pmus[0]->name;

    for (size_t i = 0; i < COUNT_OF(pmu_domains); i++)
        if (text_starts_with(name, pmu_domains[i].prefix))
            return pmu_domains[i].domain;
    if (strcmp(name, "power") == 0 && encoding->config[0] == ENERGY_PSYS)
        return DOMAIN_MACHINE;
    if (machine->socket_count == 1)
        return DOMAIN_PACKAGE;

    const struct cpuset readers = read_cpumasks(encoding);
    const struct cpuset online = machine_still_online(machine);

    return count_packages(machine, &readers) < count_packages(machine, &online) ? DOMAIN_MACHINE
                                                                                : DOMAIN_PACKAGE;
}

struct cpuset perf_uncore_cpus(const struct source_context *context, const struct request *request,
                               size_t box, uint32_t cpu)
{
    const enum domain domain = request->channel.domain;
    const struct cpuset mask = read_cpumask(request->encoding.pmus[box]);
    struct cpuset cpus =
        machine_domain_cpus(context->machine, domain == DOMAIN_CPU ? DOMAIN_CORE : domain, cpu);
    struct cpuset first = {0};

    cpus = cpuset_intersection(&cpus, &context->online);
    cpus = cpuset_intersection(&cpus, &mask);
    /* The mask has a CPU for each die. Counts add up over dies, but idle times do not. */
    if (!cpuset_count(&cpus) ||
        (domain != DOMAIN_MACHINE && request->channel.aggregation == AGGREGATE_SUM))
        return cpus;
    cpuset_add(&first, cpuset_next(&cpus, 0));
    return first;
}

bool perf_uncore_location(const struct source_context *context, const struct request *request,
                          uint32_t cpu, struct perf_location *location)
{
    for (size_t box = 0; box < request->encoding.pmu_count; box++) {
        const struct cpuset cpus = perf_uncore_cpus(context, request, box, cpu);

        *location =
            (struct perf_location){.pid = -1, .cpu = (int)cpuset_next(&cpus, 0), .box = box};
        if (cpuset_count(&cpus))
            return true;
    }
    return false;
}
