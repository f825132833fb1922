#include "percore/machine/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "identity.h"
#include "percore/base/number.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"
#include "percore/machine/pmu.h"

#define NODE_DIRECTORY "/sys/devices/system/node"

const char *const domain_names[DOMAIN_COUNT] = {"cpu", "core", "cache", "package", "machine"};

/* An id that the kernel does not know is missing, or -1. */
static uint32_t read_id(uint32_t cpu, const char *name)
{
    int64_t id = 0;

    sysfs_integer(&id, CPU_DIRECTORY "/cpu%u/topology/%s", cpu, name);
    return (uint32_t)MAX(id, 0);
}

static bool read_cache_sharers(uint32_t cpu, struct cpuset *sharers)
{
    struct arena scratch = {0};
    struct name_list entries = sysfs_list(&scratch, CPU_DIRECTORY "/cpu%u/cache", cpu);

    while (entries.count && !text_starts_with(entries.names[entries.count - 1], "index"))
        entries.count--;

    const bool found =
        entries.count && sysfs_cpuset(sharers, CPU_DIRECTORY "/cpu%u/cache/%s/shared_cpu_list", cpu,
                                      entries.names[entries.count - 1]);

    arena_free(&scratch);
    return found;
}

/* A CPU joins the instances of the known CPUs that it shares them with, or founds its own. */
static void place_cpu(struct arena *arena, struct machine *machine, uint32_t number)
{
    struct cpuset cache_sharers;
    const bool cache_known = read_cache_sharers(number, &cache_sharers);
    struct cpu cpu = {
        .known = true,
        .socket = read_id(number, "physical_package_id"),
        .die = read_id(number, "die_id"),
        .cluster = read_id(number, "cluster_id"),
        .core_id = read_id(number, "core_id"),
        .governor = sysfs_text(arena, CPU_DIRECTORY "/cpu%u/cpufreq/scaling_governor", number),
    };
    uint32_t cache_count = 0, unused_core = 0;
    bool core_is_taken = false;

    memcpy(cpu.instance, machine->cpus[number].instance, sizeof(cpu.instance));
    for (const struct cpu *other = machine->cpus; other < machine->cpus + machine->cpu_limit;
         other++) {
        if (!other->known)
            continue;
        cache_count = MAX(cache_count, other->cache + 1);
        if (other->socket != cpu.socket)
            continue;
        cpu.instance[DOMAIN_PACKAGE] = other->instance[DOMAIN_PACKAGE];
        if (!cache_known || cpuset_has(&cache_sharers, other->instance[DOMAIN_CPU]))
            cpu.instance[DOMAIN_CACHE] = other->instance[DOMAIN_CACHE];
        unused_core = MAX(unused_core, other->core + 1);
        core_is_taken |= other->core == cpu.core_id;
        if (other->core_id == cpu.core_id && other->die == cpu.die && other->cluster == cpu.cluster)
            cpu.instance[DOMAIN_CORE] = other->instance[DOMAIN_CORE];
    }
    if (cpu.instance[DOMAIN_CORE] != number)
        cpu.core = machine->cpus[cpu.instance[DOMAIN_CORE]].core;
    else
        cpu.core = core_is_taken ? unused_core : cpu.core_id;
    cpu.cache = cpu.instance[DOMAIN_CACHE] == number
                    ? cache_count
                    : machine->cpus[cpu.instance[DOMAIN_CACHE]].cache;
    machine->cpus[number] = cpu;
}

static void read_nodes(struct arena *scratch, struct machine *machine)
{
    const struct name_list entries = sysfs_list(scratch, NODE_DIRECTORY);

    for (size_t i = 0; i < entries.count; i++) {
        const char *const name = entries.names[i];
        struct cpuset cpus;
        uint64_t node;

        if (!text_starts_with(name, "node") || !number_parse(name + strlen("node"), &node) ||
            !sysfs_cpuset(&cpus, NODE_DIRECTORY "/%s/cpulist", name))
            continue;
        machine->node_count += cpuset_count(&cpus) > 0;
        cpus = cpuset_intersection(&cpus, &machine->online);
        CPUSET_EACH(cpu, &cpus)
            machine->cpus[cpu].node = (uint32_t)node;
    }
    machine->node_count = MAX(machine->node_count, 1);
}

/* Intel's hybrids tell by the PMU's name, Arm's by the scheduler's capacity. */
static int64_t strength_of(const struct pmu *pmu)
{
    int64_t capacity = strcmp(pmu->name, "cpu_atom") == 0;

    if (strcmp(pmu->name, "cpu_core") == 0)
        return INT64_MAX;
    sysfs_integer(&capacity, CPU_DIRECTORY "/cpu%u/cpu_capacity", cpuset_next(&pmu->cpus, 0));
    return capacity;
}

static int strongest_first(const void *left, const void *right)
{
    const int64_t a = strength_of(*(const struct pmu *const *)left);
    const int64_t b = strength_of(*(const struct pmu *const *)right);

    return (a < b) - (a > b);
}

static void name_core_types(struct arena *arena, struct machine *machine,
                            const struct pmu_list *pmus)
{
    const struct pmu **cores = ARENA_NEW(arena, const struct pmu *, pmus->count + 1);
    size_t count = 0;

    for (size_t i = 0; i < pmus->count; i++)
        if (pmus->pmus[i].kind == PMU_CORE)
            cores[count++] = &pmus->pmus[i];
    qsort(cores, count, sizeof(*cores), strongest_first);
    machine->core_type_count = MAX(count, 1);
    machine->core_types = ARENA_NEW(arena, struct core_type, machine->core_type_count);
    for (size_t i = 0; i < machine->core_type_count; i++) {
        const struct cpuset *const cpus = count > 1 ? &cores[i]->cpus : &machine->online;
        const char *const hybrid_name = i < 2 ? (i ? "E" : "P") : arena_printf(arena, "E%zu", i);

        machine->core_types[i] = (struct core_type){
            .name = count > 1 ? hybrid_name : "all",
            .pmu = count ? arena_strdup(arena, cores[i]->name) : NULL,
            .key = identity_key(arena, machine, cpuset_next(cpus, 0)),
        };
    }
}

static void assign_core_types(struct machine *machine, const struct pmu_list *pmus)
{
    for (uint32_t type = 1; type < machine->core_type_count; type++) {
        const struct pmu *const pmu = pmu_find(pmus, machine->core_types[type].pmu);

        CPUSET_EACH(cpu, &machine->online)
            if (pmu && cpuset_has(&pmu->cpus, cpu))
                machine->cpus[cpu].type = type;
    }
}

/* The kernel narrows a wish for every CPU to the cpuset, under either version of cgroups. */
static struct cpuset read_cpuset(struct arena *scratch, const struct machine *machine)
{
    const struct cpuset *const online = &machine->online;
    const struct cpuset unconfined = cpuset_difference(online, &machine->isolated);
    struct cpuset allowed = *online, affinity, everything;

    if (sysroot_is_set()) {
        const char *const list =
            sysfs_field(sysfs_text(scratch, "/proc/self/status"), "Cpus_allowed_list");

        if (list && cpuset_parse(list, &affinity))
            allowed = cpuset_intersection(&affinity, online);
        /* Isolated CPUs are missing from the affinity of a process that has no cpuset at all. */
        if (cpuset_equal(&allowed, &unconfined))
            allowed = *online;
    } else if (affinity_get(0, &affinity)) {
        memset(&everything, 0xff, sizeof(everything));
        affinity_set(0, &everything);
        affinity_get(0, &allowed);
        affinity_set(0, &affinity);
    }
    return cpuset_intersection(&allowed, online);
}

static void read_cpus(struct arena *arena, struct machine *machine, const struct machine *earlier)
{
    struct cpuset possible;

    sysfs_cpuset(&possible, CPU_DIRECTORY "/possible");
    sysfs_cpuset(&machine->present, CPU_DIRECTORY "/present");
    machine->present = cpuset_union(&machine->present, &machine->online);
    possible = cpuset_union(&possible, &machine->present);
    for (uint32_t cpu = 0; !earlier && cpu < CPU_LIMIT; cpu++) /* fixed at boot */
        machine->cpu_limit = cpuset_has(&possible, cpu) ? cpu + 1 : machine->cpu_limit;
    machine->cpus = ARENA_NEW(arena, struct cpu, machine->cpu_limit);
    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
        machine->cpus[cpu] =
            earlier ? earlier->cpus[cpu] : (struct cpu){.instance = {cpu, cpu, cpu, cpu, 0}};
    CPUSET_EACH(cpu, &machine->online) {
        if (cpu >= machine->cpu_limit)
            cpuset_remove(&machine->online, cpu);
        if (cpu >= machine->cpu_limit || machine->cpus[cpu].known)
            continue;
        place_cpu(arena, machine, cpu);
        machine->socket_count += machine->cpus[cpu].instance[DOMAIN_PACKAGE] == cpu;
        machine->smt |= machine->cpus[cpu].instance[DOMAIN_CORE] != cpu;
    }
}

/* A CPU's own file makes us wait while it comes or goes, when its other files are half there. */
static bool read_settled_online(const struct machine *earlier, struct cpuset *online)
{
    if (!sysfs_cpuset(online, CPU_DIRECTORY "/online"))
        return false;
    CPUSET_EACH(cpu, online) {
        int64_t is_online = 1; /* one that cannot go has no such file */

        if (!earlier || (cpu < earlier->cpu_limit && !cpuset_has(&earlier->online, cpu)))
            sysfs_integer(&is_online, CPU_DIRECTORY "/cpu%u/online", cpu);
        if (!is_online)
            cpuset_remove(online, cpu);
    }
    return cpuset_count(online);
}

static const struct machine *read_machine(struct arena *arena, const struct machine *earlier,
                                          const struct cpuset *online)
{
    struct machine *const machine =
        earlier ? ARENA_COPY(arena, earlier, 1) : ARENA_NEW(arena, struct machine, 1);
    struct arena scratch = {0};
    const struct pmu_list pmus = pmu_list_read(&scratch);

    machine->online = *online;
    if (!earlier) {
        machine->host = sysfs_text(arena, "/proc/sys/kernel/hostname") ?: "";
        identity_read(arena, machine);
        name_core_types(arena, machine, &pmus);
    }
    read_cpus(arena, machine, earlier);
    machine->node_count = 0;
    read_nodes(&scratch, machine);
    assign_core_types(machine, &pmus);
    sysfs_cpuset(&machine->isolated, CPU_DIRECTORY "/isolated");
    machine->allowed = read_cpuset(&scratch, machine);
    arena_free(&scratch);
    return machine;
}

/* A CPU that goes meanwhile would be placed by ids that read as 0, so then all is read again. */
const struct machine *machine_read(struct arena *arena, const struct machine *earlier,
                                   struct error *error)
{
    enum {
        MOST_ATTEMPTS = 20
    };
    const struct machine *machine = NULL;
    struct cpuset online, before = {0};

    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!read_settled_online(earlier, &online)) {
            error_set(error, sysroot_is_set() ? STATUS_BAD_INPUT : STATUS_UNMEASURABLE,
                      "found no list of CPUs in " CPU_DIRECTORY "/online%s",
                      sysroot_is_set() ? " below the --sysroot" : "; is /sys mounted?");
            sysfs_check(error);
            return NULL;
        }
        if (cpuset_equal(&online, &before))
            return sysfs_check(error) ? machine : NULL;
        machine = read_machine(arena, earlier, &online);
        before = online;
    }
    error_set(error, STATUS_UNMEASURABLE,
              "CPUs keep going on and off line, too fast to read where they belong");
    return NULL;
}

struct cpuset machine_still_online(const struct machine *machine)
{
    struct cpuset online;

    if (!sysfs_cpuset(&online, CPU_DIRECTORY "/online"))
        return machine->online;
    return cpuset_intersection(&online, &machine->online);
}

struct cpuset machine_domain_cpus(const struct machine *machine, enum domain domain, uint32_t cpu)
{
    struct cpuset sharers = {0};

    for (uint32_t other = 0; other < machine->cpu_limit; other++)
        if (machine->cpus[other].known &&
            machine->cpus[other].instance[domain] == machine->cpus[cpu].instance[domain])
            cpuset_add(&sharers, other);
    return sharers;
}
