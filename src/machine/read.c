/* Reads the whole machine, and reads it again if a CPU comes or goes meanwhile. */
#include <string.h>

#include "core_types.h"
#include "identity.h"
#include "percore/base/sysfs.h"
#include "percore/machine/machine.h"
#include "topology.h"

#define MOST_ATTEMPTS 20

/* Finds our cpuset by asking for all CPUs, which the kernel narrows under cgroups v1 and v2. */
static struct cpuset read_cpuset(const struct cpuset *online, const struct cpuset *isolated)
{
    const struct cpuset unconfined = cpuset_difference(online, isolated);
    struct arena scratch = {0};
    struct cpuset allowed = *online, affinity, everything;

    if (sysroot_is_set()) {
        const char *const list =
            sysfs_field(sysfs_text(&scratch, "/proc/self/status"), "Cpus_allowed_list");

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
    arena_free(&scratch);
    return cpuset_intersection(&allowed, online);
}

/* isolcpus turns off load balancing on a CPU, and nohz_full turns off its tick. */
static void read_restrictions(struct machine *machine)
{
    struct cpuset unbalanced, tickless;

    sysfs_cpuset(&unbalanced, CPU_DIRECTORY "/isolated");
    sysfs_cpuset(&tickless, CPU_DIRECTORY "/nohz_full");
    tickless = cpuset_intersection(&tickless, &machine->present);
    machine->isolated = cpuset_union(&unbalanced, &tickless);
    machine->allowed = read_cpuset(&machine->online, &unbalanced);
}

static void make_cpus(struct arena *arena, struct machine *machine)
{
    struct cpuset possible;

    sysfs_cpuset(&possible, CPU_DIRECTORY "/possible");
    possible = cpuset_union(&possible, &machine->present);
    CPUSET_EACH(cpu, &possible)
        machine->cpu_limit = cpu + 1;
    machine->cpus = ARENA_NEW(arena, struct cpu, machine->cpu_limit);
    for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
        machine->cpus[cpu] = (struct cpu){.instance = {cpu, cpu, cpu, cpu, 0}};
}

static struct machine *read_machine(struct arena *arena, const struct machine *earlier,
                                    const struct cpuset *online)
{
    struct machine *const machine = ARENA_COPY(arena, earlier, 1);
    struct cpuset new_cpus = {0};

    machine->online = *online;
    machine->present = cpuset_union(&machine->present, online);
    if (earlier->cpus) {
        machine->cpus = ARENA_COPY(arena, earlier->cpus, earlier->cpu_limit);
    } else {
        machine->host = sysfs_text(arena, "/proc/sys/kernel/hostname") ?: "";
        identity_read(arena, machine);
        make_cpus(arena, machine);
    }
    CPUSET_EACH(cpu, online) {
        if (cpu >= machine->cpu_limit) {
            cpuset_remove(&machine->online, cpu);
        } else if (!machine->cpus[cpu].known) {
            topology_place_cpu(arena, machine, cpu);
            cpuset_add(&new_cpus, cpu);
        }
    }
    topology_read_nodes(machine);
    core_types_assign(arena, machine, &new_cpus);
    identity_name_core_types(arena, machine);
    read_restrictions(machine);
    return machine;
}

/*
 * Leaves out CPUs that are going offline. Reading a CPU's own `online` file waits until its hotplug
 * ends, before which its other files may be incomplete.
 */
static struct cpuset read_settled_online(const struct machine *earlier)
{
    struct cpuset online = machine_online_now(earlier);

    CPUSET_EACH(cpu, &online) {
        int64_t is_online = 1; /* A CPU that cannot go offline has no such file. */

        if (!cpuset_has(&earlier->online, cpu))
            sysfs_integer(&is_online, CPU_DIRECTORY "/cpu%u/online", cpu);
        if (!is_online)
            cpuset_remove(&online, cpu);
    }
    return online;
}

static struct lxcfs find_lxcfs(void)
{
    struct arena scratch = {0};
    const char *const mounts = sysfs_text(&scratch, "/proc/self/mounts") ?: "";
    const struct lxcfs lxcfs = {
        .covers_online = strstr(mounts, " " CPU_DIRECTORY "/online fuse.lxcfs ") ||
                         strstr(mounts, " " CPU_DIRECTORY " fuse.lxcfs "),
        .covers_stat = strstr(mounts, " /proc/stat fuse.lxcfs "),
    };

    arena_free(&scratch);
    return lxcfs;
}

static bool check_core_types(const struct machine *machine, struct error *error)
{
    CPUSET_EACH(cpu, &machine->online)
        if (machine->cpus[cpu].type == CORE_TYPE_LIMIT)
            return error_set(error, STATUS_UNMEASURABLE, "the CPUs are of more than %d types",
                             CORE_TYPE_LIMIT);
    return true;
}

/* The ids of a CPU that goes offline meanwhile read as 0, so the reading is then repeated. */
const struct machine *machine_read(struct arena *arena, const struct machine *earlier,
                                   struct error *error)
{
    struct machine start = earlier ? *earlier : (struct machine){.lxcfs = find_lxcfs()};
    const struct machine *machine = NULL;
    struct cpuset before = {0};

    sysfs_cpuset(&start.present, CPU_DIRECTORY "/present");
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const struct cpuset online = read_settled_online(&start);

        if (!cpuset_count(&online)) {
            error_set(error, sysroot_is_set() ? STATUS_BAD_INPUT : STATUS_UNMEASURABLE,
                      "found no list of CPUs in " CPU_DIRECTORY "/online%s",
                      sysroot_is_set() ? " below the --sysroot" : "; is /sys mounted?");
            sysfs_check(error);
            return NULL;
        }
        if (machine && cpuset_equal(&online, &before))
            return sysfs_check(error) && check_core_types(machine, error) ? machine : NULL;
        machine = read_machine(arena, &start, &online);
        before = online;
    }
    error_set(error, STATUS_UNMEASURABLE,
              "CPUs keep going on and off line, too fast to read where they belong");
    return NULL;
}
