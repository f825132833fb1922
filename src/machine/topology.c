/*
 * The kernel's sibling masks tell which CPUs belong together. Its ids serve only as names, because
 * they may be unknown, or start again on each die.
 */
#include "topology.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"

#define NODE_DIRECTORY "/sys/devices/system/node"
#define TOPOLOGY_DIRECTORY CPU_DIRECTORY "/cpu%u/topology"

/* Returns 0 for an id that the kernel does not know, whose file is missing or holds -1. */
static uint32_t read_id(uint32_t cpu, const char *name)
{
    int64_t id = 0;

    sysfs_integer(&id, TOPOLOGY_DIRECTORY "/%s", cpu, name);
    return (uint32_t)MAX(id, 0);
}

/* Reads which CPUs share the last-level cache, whose folder has the highest index. */
static void read_cache_siblings(uint32_t cpu, struct cpuset *siblings)
{
    struct arena scratch = {0};
    struct name_list entries = sysfs_list(&scratch, CPU_DIRECTORY "/cpu%u/cache", cpu);

    while (entries.count && !text_starts_with(entries.names[entries.count - 1], "index"))
        entries.count--;
    if (entries.count)
        sysfs_cpuset(siblings, CPU_DIRECTORY "/cpu%u/cache/%s/shared_cpu_list", cpu,
                     entries.names[entries.count - 1]);
    arena_free(&scratch);
}

/* Compares ids where the mask cannot tell: if it is missing, or the other CPU is offline. */
static bool is_sibling(const struct machine *machine, const struct cpu *cpu,
                       const struct cpu *other, enum domain domain, const struct cpuset *mask)
{
    const uint32_t number = other->instance[DOMAIN_CPU];
    const bool has_mask = cpuset_has(mask, cpu->instance[DOMAIN_CPU]);

    if (has_mask && cpuset_has(&machine->online, number))
        return cpuset_has(mask, number);
    if (domain == DOMAIN_PACKAGE || (domain == DOMAIN_CACHE && !has_mask))
        return other->package_id == cpu->package_id;
    return other->package_id == cpu->package_id && other->die == cpu->die &&
           other->cluster == cpu->cluster && other->core_id == cpu->core_id;
}

/* Tracks which numbers the known CPUs use for their cores, their caches or their sockets. */
struct numbering {
    uint32_t lowest_unused;
    bool id_is_taken;
};

static void note_number(struct numbering *numbering, uint32_t taken, uint32_t id)
{
    numbering->lowest_unused = MAX(numbering->lowest_unused, taken + 1);
    numbering->id_is_taken |= taken == id;
}

static uint32_t choose_number(const struct numbering *numbering, uint32_t id)
{
    return numbering->id_is_taken ? numbering->lowest_unused : id;
}

/* A new core or socket takes the kernel's id, or the next free number if that id is taken. */
static void number_instances(const struct machine *machine, struct cpu *cpu)
{
    const struct cpu *const core = &machine->cpus[cpu->instance[DOMAIN_CORE]];
    const struct cpu *const cache = &machine->cpus[cpu->instance[DOMAIN_CACHE]];
    const struct cpu *const package = &machine->cpus[cpu->instance[DOMAIN_PACKAGE]];
    struct numbering cores = {0}, caches = {0}, sockets = {0};

    for (const struct cpu *other = machine->cpus; other < machine->cpus + machine->cpu_limit;
         other++) {
        if (!other->known)
            continue;
        if (other->instance[DOMAIN_PACKAGE] == cpu->instance[DOMAIN_PACKAGE])
            note_number(&cores, other->core, cpu->core_id);
        note_number(&caches, other->cache, 0);
        note_number(&sockets, other->socket, cpu->package_id);
    }
    cpu->core = core->known ? core->core : choose_number(&cores, cpu->core_id);
    cpu->cache = cache->known ? cache->cache : caches.lowest_unused;
    cpu->socket = package->known ? package->socket : choose_number(&sockets, cpu->package_id);
}

void topology_place_cpu(struct arena *arena, struct machine *machine, uint32_t number)
{
    struct cpu *const cpu = &machine->cpus[number];
    struct cpuset siblings[DOMAIN_MACHINE] = {0}; /* A missing mask stays empty. */

    sysfs_cpuset(&siblings[DOMAIN_CORE], TOPOLOGY_DIRECTORY "/thread_siblings_list", number);
    read_cache_siblings(number, &siblings[DOMAIN_CACHE]);
    sysfs_cpuset(&siblings[DOMAIN_PACKAGE], TOPOLOGY_DIRECTORY "/core_siblings_list", number);
    cpu->package_id = read_id(number, "physical_package_id");
    cpu->die = read_id(number, "die_id");
    cpu->cluster = read_id(number, "cluster_id");
    cpu->core_id = read_id(number, "core_id");
    cpu->governor = sysfs_text(arena, CPU_DIRECTORY "/cpu%u/cpufreq/scaling_governor", number);
    for (enum domain domain = DOMAIN_CORE; domain < DOMAIN_MACHINE; domain++) {
        for (const struct cpu *other = machine->cpus; other < machine->cpus + machine->cpu_limit;
             other++) {
            if (other->known && is_sibling(machine, cpu, other, domain, &siblings[domain])) {
                cpu->instance[domain] = other->instance[domain];
                break;
            }
        }
    }
    number_instances(machine, cpu);
    cpu->known = true;
    machine->socket_count += cpu->instance[DOMAIN_PACKAGE] == number;
    machine->smt |= cpu->instance[DOMAIN_CORE] != number;
}

static struct cpuset read_node_cpus(struct arena *scratch, const char *name)
{
    struct cpuset cpus;

    if (sysfs_cpuset(&cpus, NODE_DIRECTORY "/%s/cpulist", name) ||
        cpuset_parse_mask(sysfs_text(scratch, NODE_DIRECTORY "/%s/cpumap", name) ?: "", &cpus))
        return cpus;
    return (struct cpuset){0};
}

/* A CPU that faulty firmware lists in several nodes belongs to the first of them. */
void topology_read_nodes(struct machine *machine)
{
    struct arena scratch = {0};
    const struct name_list entries = sysfs_list(&scratch, NODE_DIRECTORY);
    struct cpuset unplaced = machine->online;

    machine->node_count = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const char *const name = entries.names[i];
        uint64_t node;

        if (!text_starts_with(name, "node") || !number_parse(name + strlen("node"), &node))
            continue;

        const struct cpuset listed = read_node_cpus(&scratch, name);
        const struct cpuset cpus = cpuset_intersection(&listed, &unplaced);

        CPUSET_EACH(cpu, &cpus)
            machine->cpus[cpu].node = (uint32_t)node;
        machine->node_count += cpuset_count(&cpus) > 0;
        unplaced = cpuset_difference(&unplaced, &cpus);
    }
    /* A kernel without NUMA lists no node, and the whole machine is then node 0. */
    CPUSET_EACH(cpu, &unplaced)
        machine->cpus[cpu].node = machine->node_count ? NO_NODE : 0;
    machine->node_count = MAX(machine->node_count, 1);
    arena_free(&scratch);
}
