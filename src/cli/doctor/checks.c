#include "checks.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "percore/collector/plan.h"
#include "percore/source/perf/access.h"

struct doctor {
    struct arena *arena;
    const struct machine *machine;
    struct catalog *catalog;
    struct planner *planner;
    struct check_list *results;
    struct perf_rights rights;
    bool in_container;
    const char *program;
};

static void add(const struct doctor *doctor, const char *name, const char *value, const char *fix)
{
    *ARENA_PUSH(doctor->arena, doctor->results->checks, doctor->results->count) =
        (struct check){name, value, fix};
}

static bool is_capable(const struct doctor *doctor, uint32_t capability)
{
    return doctor->rights.capabilities >> capability & 1;
}

static const char *counted(struct arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void check_cpu(const struct doctor *doctor)
{
    const struct machine *const machine = doctor->machine;
    const char *const key = machine->core_types[0].key;

    add(doctor, "CPU",
        *key ? arena_printf(doctor->arena, "%s (%s)", machine->name, key) : machine->name, NULL);
}

static void check_topology(const struct doctor *doctor)
{
    struct arena *const arena = doctor->arena;
    const struct machine *const machine = doctor->machine;
    const struct {
        const char *name;
        struct cpuset cpus;
    } unusual[] = {
        {"offline", cpuset_difference(&machine->present, &machine->online)},
        {"isolated", machine->isolated},
        {"outside our cpuset", cpuset_difference(&machine->online, &machine->allowed)},
    };
    struct cpuset cores = {0};

    CPUSET_EACH(cpu, &machine->online)
        cpuset_add(&cores, machine->cpus[cpu].instance[DOMAIN_CORE]);

    const char *text = arena_printf(
        arena, "%s, %s, %s, %s", counted(arena, machine->socket_count, "socket"),
        counted(arena, machine->node_count, "node"), counted(arena, cpuset_count(&cores), "core"),
        counted(arena, cpuset_count(&machine->online), "CPU"));

    for (size_t i = 0; i < COUNT_OF(unusual); i++)
        if (cpuset_count(&unusual[i].cpus))
            text = arena_printf(arena, "%s; %s: %s", text, unusual[i].name,
                                cpuset_format(arena, &unusual[i].cpus));
    add(doctor, "Topology", text, NULL);
}

static void check_environment(const struct doctor *doctor)
{
    const char *const machine = doctor->machine->virtual_machine ? "virtual machine" : NULL;

    add(doctor, "Environment",
        doctor->in_container ? text_join(doctor->arena, machine, ", ", "container")
                           : machine ?: "no sign of a virtual machine or container",
        NULL);
}

/* Lists the PMUs. The boxes of a unit, such as uncore_imc_0 to uncore_imc_3, are named once. */
static void check_pmus(const struct doctor *doctor)
{
    struct arena *const arena = doctor->arena;
    const struct pmu_list list = pmu_list_read(arena);
    const char *const module = catalog_missing_module(doctor->catalog);
    const char *names = NULL;
    const char *fix = module ? arena_printf(arena, "sudo modprobe %s", module) : NULL;

    for (size_t i = 0, boxes; i < list.count; i += boxes) {
        const char *const name = list.pmus[i].name;
        const char *const number = strrchr(name, '_');
        const bool numbered = number && strspn(number + 1, "0123456789") == strlen(number + 1);
        const int stem = numbered ? (int)(number - name) : 0;

        for (boxes = 1; numbered && i + boxes < list.count &&
                        strncmp(list.pmus[i + boxes].name, name, (size_t)stem + 1) == 0;)
            boxes++;
        if (list.pmus[i].kind != PMU_SOFTWARE || strcmp(name, "msr") == 0)
            names =
                text_join(arena, names, ", ",
                          boxes > 1 ? arena_printf(arena, "%.*s x%zu", stem, name, boxes) : name);
    }
    if (!doctor->machine->core_types[0].pmu && doctor->machine->virtual_machine)
        fix = "on the host: qemu -cpu host,pmu=on; in a cloud, choose an instance with a PMU";
    add(doctor, "PMUs",
        doctor->machine->core_types[0].pmu ? names : text_join(arena, names, ", ", "no core PMU"),
        fix);
}

static void check_counters(const struct doctor *doctor, const struct source_context *context)
{
    const struct machine *const machine = doctor->machine;
    const char *text = NULL;

    for (size_t type = 0; type < machine->core_type_count; type++) {
        /* These events never use a fixed counter. r0 is the one event that every Arm PMU has. */
        struct suggestion suggestion = {.wanted =
                                            machine->vendor == VENDOR_ARM ? "r0" : "branch-misses"};
        struct encoding_sum sum;
        struct error error;
        uint32_t cpu = cpuset_next(&machine->online, 0);

        while (cpu < CPU_LIMIT && machine->cpus[cpu].type != type)
            cpu = cpuset_next(&machine->online, cpu + 1);
        if (cpu == CPU_LIMIT ||
            !catalog_encode(doctor->catalog, suggestion.wanted, type, &suggestion, &sum, &error))
            continue;
        text =
            text_join(doctor->arena, text, ", ",
                      arena_printf(doctor->arena, "%zu general counters free on CPU %u",
                                   perf_free_counters(context, &sum.terms[0].encoding, cpu), cpu));
    }
    add(doctor, "Counters", text ?: "none", NULL);
}

/* Finds the widest scope that may be counted by trying it, as seccomp or an LSM may forbid it. */
static void check_access(const struct doctor *doctor)
{
    const pid_t self = getpid();
    const struct {
        struct target target;
        const char *text;
    } steps[] = {
        {{SCOPE_SYSTEM, MODE_ALL, .cgroup_fd = -1}, "everything"},
        {{SCOPE_TASK, MODE_ALL, self, .cgroup_fd = -1}, "only your own tasks"},
        {{SCOPE_TASK, MODE_USER, self, .cgroup_fd = -1}, "only your own tasks, in user mode"},
    };
    struct availability refusal = {.absence = PRESENT};

    if (sysroot_is_set())
        return;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const struct source_context context = {doctor->arena, doctor->machine, &steps[i].target,
                                               doctor->machine->online, doctor->machine->online};
        const struct availability availability = perf_check_access(&context);

        if (!availability.absence) {
            add(doctor, "May count", steps[i].text, refusal.remedy.command);
            check_counters(doctor, &context);
            return;
        }
        if (!refusal.absence)
            refusal = availability;
    }
    add(doctor, "May count", arena_printf(doctor->arena, "nothing: %s", refusal.cause),
        refusal.remedy.command);
}

static void check_paranoid(const struct doctor *doctor)
{
    const bool has_perfmon = is_capable(doctor, CAP_PERFMON);
    const char *fix = NULL;
    const int level = doctor->rights.paranoid_level;

    if (!doctor->rights.has_level) {
        add(doctor, "Paranoid level", "unknown: the kernel may have no perf_event", NULL);
        return;
    }
    if (level > 2 && has_perfmon)
        fix = SET_PARANOID "2  # CAP_PERFMON does not lift this level";
    else if (level > 0 && !has_perfmon)
        fix = SET_PARANOID "0";
    add(doctor, "Paranoid level", arena_printf(doctor->arena, "%d", level),
        is_capable(doctor, CAP_SYS_ADMIN) ? NULL : fix);
}

static void check_capabilities(const struct doctor *doctor)
{
    static const struct {
        uint32_t bit;
        const char *name;
    } relevant[] = {
        {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
        {CAP_PERFMON, "CAP_PERFMON"},
        {CAP_SYS_RAWIO, "CAP_SYS_RAWIO"},
    };
    struct arena *const arena = doctor->arena;
    const char *names = NULL, *fix = NULL;
    const int level = doctor->rights.paranoid_level;

    for (size_t i = 0; i < COUNT_OF(relevant); i++)
        if (is_capable(doctor, relevant[i].bit))
            names = text_join(arena, names, ", ", relevant[i].name);
    if (doctor->in_container)
        fix = ADD_CAPABILITY;
    else if (level > 0)
        fix = arena_printf(arena, "sudo setcap cap_perfmon=ep %s", doctor->program);
    if (fix && level > 2)
        fix = arena_printf(arena, "%s && " SET_PARANOID "2  # CAP_PERFMON does not lift level %d",
                           fix, level);
    add(doctor, "Capabilities",
        arena_printf(arena, "%s%s", names ?: "none",
                     doctor->rights.filtered ? "; a seccomp filter is on" : ""),
        is_capable(doctor, CAP_SYS_ADMIN) || is_capable(doctor, CAP_PERFMON) ? NULL : fix);
}

static void check_msr_module(const struct doctor *doctor)
{
    if (doctor->machine->vendor == VENDOR_ARM)
        return;
    if (!sysfs_list(doctor->arena, "/sys/class/msr").count)
        add(doctor, "msr module", "not loaded", "sudo modprobe msr");
    else if (!is_capable(doctor, CAP_SYS_RAWIO))
        add(doctor, "msr module", "loaded, but only root may read it", "sudo percore");
    else
        add(doctor, "msr module", "loaded", NULL);
}

static void check_watchdog(const struct doctor *doctor)
{
    int64_t enabled = 0;

    sysfs_integer(&enabled, "/proc/sys/kernel/nmi_watchdog");
    add(doctor, "NMI watchdog", enabled ? "on; it holds one counter" : "off",
        enabled ? "sudo sysctl kernel.nmi_watchdog=0" : NULL);
}

static void check_sensors(const struct doctor *doctor)
{
    static const char *const sensors[] = {"Clock=best.clock", "Temperature=best.temperature",
                                          "Power=best.package_energy", "P-states=pstate.records"};
    struct group *const group = group_custom(doctor->arena);
    struct bound_group bound;
    struct error error;

    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        group_add_metric(doctor->arena, group, sensors[i], &error);
    if (!planner_bind(doctor->planner, group, &bound, &error))
        return;
    for (const struct bound_metric *it = bound.metrics; it < bound.metrics + bound.metric_count;
         it++) {
        const struct availability availability = planner_availability(doctor->planner, &bound, it);

        add(doctor, it->name,
            availability.cause
                ? arena_printf(doctor->arena, "none: %s", availability.cause)
                : arena_printf(doctor->arena, "from %s", bound.events[it->events[0]].name),
            availability.remedy.command);
    }
}

bool doctor_check_all(struct arena *arena, struct check_list *results, struct error *error)
{
    static void (*const checks[])(const struct doctor *doctor) = {
        check_cpu,          check_topology, check_environment, check_pmus,     check_paranoid,
        check_capabilities, check_access,   check_msr_module,  check_watchdog, check_sensors,
    };
    static const struct target everything = {.cgroup_fd = -1};
    const struct machine *const machine = machine_read(arena, NULL, error);

    if (!machine)
        return false;

    const struct cpu_list cpus = cpuset_to_list(arena, &machine->online);
    char *const program = realpath("/proc/self/exe", NULL);
    struct doctor doctor = {
        .arena = arena,
        .machine = machine,
        .catalog = catalog_new(machine, NULL),
        .results = results,
        .rights = perf_rights_read(arena),
        .in_container = sysfs_exists("/.dockerenv") || sysfs_exists("/run/.containerenv") ||
                        sysfs_exists("/run/systemd/container") ||
                        sysfs_exists("/run/secrets/kubernetes.io"),
        .program = program ?: "percore",
    };

    doctor.planner = planner_new(doctor.catalog, machine, &everything, &cpus);
    *results = (struct check_list){.host = machine->host};
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i](&doctor);
    planner_free(doctor.planner);
    catalog_free(doctor.catalog);
    free(program);
    return true;
}
