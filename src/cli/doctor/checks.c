/* What can be measured here, and the command that would get the rest. */
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "percore/collector/plan.h"

struct patient {
    struct arena *arena;
    const struct machine *machine;
    struct catalog *catalog;
    struct planner *planner;
    struct checkup *checkup;
    struct perf_rights rights;
    bool contained;
    const char *program;
};

static void add(const struct patient *patient, const char *name, const char *value, const char *fix)
{
    *ARENA_PUSH(patient->arena, patient->checkup->checks, patient->checkup->count) =
        (struct check){name, value, fix};
}

static bool is_capable(const struct patient *patient, uint32_t capability)
{
    return patient->rights.capabilities >> capability & 1;
}

static const char *counted(struct arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void check_cpu(const struct patient *patient)
{
    const struct machine *const machine = patient->machine;
    const char *const key = machine->core_types[0].key;

    add(patient, "CPU",
        *key ? arena_printf(patient->arena, "%s (%s)", machine->name, key) : machine->name, NULL);
}

static void check_topology(const struct patient *patient)
{
    struct arena *const arena = patient->arena;
    const struct machine *const machine = patient->machine;
    const struct {
        const char *name;
        struct cpuset cpus;
    } oddities[] = {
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

    for (size_t i = 0; i < COUNT_OF(oddities); i++)
        if (cpuset_count(&oddities[i].cpus))
            text = arena_printf(arena, "%s; %s: %s", text, oddities[i].name,
                                cpuset_format(arena, &oddities[i].cpus));
    add(patient, "Topology", text, NULL);
}

static void check_environment(const struct patient *patient)
{
    const char *const machine = patient->machine->virtual_machine ? "virtual machine" : NULL;

    add(patient, "Environment",
        patient->contained ? text_join(patient->arena, machine, ", ", "container")
                           : machine ?: "no sign of a virtual machine or container",
        NULL);
}

/* The boxes of one unit, such as uncore_imc_0 to uncore_imc_3, are named once. */
static void check_pmus(const struct patient *patient)
{
    struct arena *const arena = patient->arena;
    const struct pmu_list list = pmu_list_read(arena);
    const char *const module = catalog_missing_module(patient->catalog);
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
    if (!patient->machine->core_types[0].pmu && patient->machine->virtual_machine)
        fix = "on the host: qemu -cpu host,pmu=on; in a cloud, choose an instance with a PMU";
    add(patient, "PMUs",
        patient->machine->core_types[0].pmu ? names : text_join(arena, names, ", ", "no core PMU"),
        fix);
}

static struct source_context setting_for(const struct patient *patient, const struct target *target)
{
    return (struct source_context){patient->arena, patient->machine, target,
                                   patient->machine->online, patient->machine->online};
}

static void check_counters(const struct patient *patient, const struct target *target)
{
    const struct machine *const machine = patient->machine;
    const struct source_context setting = setting_for(patient, target);
    const char *text = NULL;

    for (size_t type = 0; type < machine->core_type_count; type++) {
        /* Never on a fixed counter. r0 is the one event that every Arm PMU has. */
        struct suggestion suggestion = {.wanted =
                                            machine->vendor == VENDOR_ARM ? "r0" : "branch-misses"};
        struct encoding_sum sum;
        struct error error;
        uint32_t cpu = cpuset_next(&machine->online, 0);

        while (cpu < CPU_LIMIT && machine->cpus[cpu].type != type)
            cpu = cpuset_next(&machine->online, cpu + 1);
        if (cpu == CPU_LIMIT ||
            !catalog_encode(patient->catalog, suggestion.wanted, type, &suggestion, &sum, &error))
            continue;
        text =
            text_join(patient->arena, text, ", ",
                      arena_printf(patient->arena, "%zu general counters free on CPU %u",
                                   perf_free_counters(&setting, &sum.terms[0].encoding, cpu), cpu));
    }
    add(patient, "Counters", text ?: "none", NULL);
}

/* By trying, since a seccomp filter or a security module has the last word. */
static void check_access(const struct patient *patient)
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
        const struct source_context setting = setting_for(patient, &steps[i].target);
        const struct availability availability = perf_check_access(&setting);

        if (!availability.absence) {
            add(patient, "May count", steps[i].text, refusal.remedy.command);
            check_counters(patient, &steps[i].target);
            return;
        }
        if (!refusal.absence)
            refusal = availability;
    }
    add(patient, "May count", arena_printf(patient->arena, "nothing: %s", refusal.cause),
        refusal.remedy.command);
}

static void check_paranoid(const struct patient *patient)
{
    const bool has_perfmon = is_capable(patient, CAP_PERFMON);
    const char *fix = NULL;
    const int level = patient->rights.paranoid_level;

    if (!patient->rights.has_level) {
        add(patient, "Paranoid level", "unknown: the kernel may have no perf_event", NULL);
        return;
    }
    if (level > 2 && has_perfmon)
        fix = SET_PARANOID "2  # CAP_PERFMON does not lift this level";
    else if (level > 0 && !has_perfmon)
        fix = SET_PARANOID "0";
    add(patient, "Paranoid level", arena_printf(patient->arena, "%d", level),
        is_capable(patient, CAP_SYS_ADMIN) ? NULL : fix);
}

static void check_capabilities(const struct patient *patient)
{
    static const struct {
        uint32_t bit;
        const char *name;
    } relevant[] = {
        {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
        {CAP_PERFMON, "CAP_PERFMON"},
        {CAP_SYS_RAWIO, "CAP_SYS_RAWIO"},
    };
    struct arena *const arena = patient->arena;
    const char *names = NULL, *fix = NULL;
    const int level = patient->rights.paranoid_level;

    for (size_t i = 0; i < COUNT_OF(relevant); i++)
        if (is_capable(patient, relevant[i].bit))
            names = text_join(arena, names, ", ", relevant[i].name);
    if (patient->contained)
        fix = ADD_CAPABILITY;
    else if (level > 0)
        fix = arena_printf(arena, "sudo setcap cap_perfmon=ep %s", patient->program);
    if (fix && level > 2)
        fix = arena_printf(arena, "%s && " SET_PARANOID "2  # CAP_PERFMON does not lift level %d",
                           fix, level);
    add(patient, "Capabilities",
        arena_printf(arena, "%s%s", names ?: "none",
                     patient->rights.filtered ? "; a seccomp filter is on" : ""),
        is_capable(patient, CAP_SYS_ADMIN) || is_capable(patient, CAP_PERFMON) ? NULL : fix);
}

static void check_msr_module(const struct patient *patient)
{
    if (patient->machine->vendor == VENDOR_ARM)
        return;
    if (!sysfs_list(patient->arena, "/sys/class/msr").count)
        add(patient, "msr module", "not loaded", "sudo modprobe msr");
    else if (!is_capable(patient, CAP_SYS_RAWIO))
        add(patient, "msr module", "loaded, but only root may read it", "sudo percore");
    else
        add(patient, "msr module", "loaded", NULL);
}

static void check_watchdog(const struct patient *patient)
{
    int64_t enabled = 0;

    sysfs_integer(&enabled, "/proc/sys/kernel/nmi_watchdog");
    add(patient, "NMI watchdog", enabled ? "on; it holds one counter" : "off",
        enabled ? "sudo sysctl kernel.nmi_watchdog=0" : NULL);
}

static void check_sensors(const struct patient *patient)
{
    static const char *const sensors[] = {"Clock=best.clock", "Temperature=best.temperature",
                                          "Power=best.package_energy", "P-states=pstate.records"};
    struct group *const group = group_custom(patient->arena);
    struct bound_group bound;
    struct error error;

    for (size_t i = 0; i < COUNT_OF(sensors); i++)
        group_add_metric(patient->arena, group, sensors[i], &error);
    if (!planner_bind(patient->planner, group, &bound, &error))
        return;
    for (const struct bound_metric *it = bound.metrics; it < bound.metrics + bound.metric_count;
         it++) {
        const struct availability availability = planner_availability(patient->planner, &bound, it);

        add(patient, it->name,
            availability.cause
                ? arena_printf(patient->arena, "none: %s", availability.cause)
                : arena_printf(patient->arena, "from %s", bound.events[it->events[0]].name),
            availability.remedy.command);
    }
}

bool doctor_examine(struct arena *arena, struct checkup *checkup, struct error *error)
{
    static void (*const checks[])(const struct patient *patient) = {
        check_cpu,          check_topology, check_environment, check_pmus,     check_paranoid,
        check_capabilities, check_access,   check_msr_module,  check_watchdog, check_sensors,
    };
    static const struct target everything = {.cgroup_fd = -1};
    const struct machine *const machine = machine_read(arena, NULL, error);

    if (!machine)
        return false;

    const struct cpu_list cpus = cpuset_to_list(arena, &machine->online);
    char *const program = realpath("/proc/self/exe", NULL);
    struct patient patient = {
        .arena = arena,
        .machine = machine,
        .catalog = catalog_new(machine, NULL),
        .checkup = checkup,
        .rights = perf_rights_read(arena),
        .contained = sysfs_exists("/.dockerenv") || sysfs_exists("/run/.containerenv") ||
                     sysfs_exists("/run/systemd/container") ||
                     sysfs_exists("/run/secrets/kubernetes.io"),
        .program = program ?: "percore",
    };

    patient.planner = planner_new(patient.catalog, machine, &everything, &cpus);
    *checkup = (struct checkup){.host = machine->host};
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i](&patient);
    planner_free(patient.planner);
    catalog_free(patient.catalog);
    free(program);
    return true;
}
