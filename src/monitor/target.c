#include "target.h"

#include <string.h>

#include "cgroup.h"
#include "markers.h"
#include "percore/machine/expression.h"
#include "percore/source/perf/access.h"

/* The kernel copies a task's counters for every CPU at each fork. More CPUs slow that visibly. */
enum {
    MAX_CPUS_FOR_A_TASK = 32
};

/* Joins the CPUs of several expressions in their order, without duplicates. */
static bool parse_cpus(struct monitor *monitor, const char *option, const struct name_list *texts,
                       struct cpu_list *list, struct error *error)
{
    struct cpuset named = {0};

    for (size_t i = 0; i < texts->count; i++) {
        struct cpu_list more;

        if (!cpu_expression_parse(&monitor->arena, monitor->machine, texts->names[i], &more, error))
            return error_prefix(error, "%s: ", option);
        for (size_t j = 0; j < more.count; j++) {
            if (!cpuset_has(&named, more.cpus[j]))
                *ARENA_PUSH(&monitor->arena, list->cpus, list->count) = more.cpus[j];
            cpuset_add(&named, more.cpus[j]);
        }
    }
    return true;
}

bool target_check_measured(const struct monitor *monitor, const struct cpu_list *cpus,
                           struct error *error)
{
    for (size_t i = 0; i < cpus->count; i++)
        if (cpuset_has(&monitor->machine->online, cpus->cpus[i]))
            return true;
    return error_set(error, STATUS_BAD_INPUT, "none of the CPUs to measure is online");
}

static bool check_pin(struct monitor *monitor, const struct cpuset *cpus, struct error *error)
{
    const struct cpuset offline = cpuset_difference(cpus, &monitor->machine->online);
    const struct cpuset outside = cpuset_difference(cpus, &monitor->machine->allowed);

    if (cpuset_count(&offline))
        return error_set(error, STATUS_BAD_INPUT, "cannot pin to CPU %s: it is offline",
                         cpuset_format(&monitor->arena, &offline));
    return !cpuset_count(&outside) ||
           error_set(error, STATUS_BAD_INPUT, "cannot pin to CPU %s: our cpuset allows only %s",
                     cpuset_format(&monitor->arena, &outside),
                     cpuset_format(&monitor->arena, &monitor->machine->allowed));
}

static bool prepare_cpus(struct monitor *monitor, struct error *error)
{
    const struct monitor_settings *const settings = &monitor->settings;
    struct cpu_list pinned = {0}, sampler = {0};

    if (!parse_cpus(monitor, "-c", &settings->measure_expressions, &monitor->measured, error) ||
        !parse_cpus(monitor, "-C", &settings->pin_expressions, &pinned, error) ||
        !parse_cpus(monitor, "--sampler-cpu", &settings->sampler_expressions, &sampler, error))
        return false;
    if (!monitor->measured.count)
        monitor->measured = pinned;
    monitor->cpus_named = monitor->measured.count > 0;
    monitor->pinned = cpuset_from_list(&pinned);
    monitor->pin_order = pinned;
    monitor->sampler_cpus = cpuset_from_list(&sampler);
    return check_pin(monitor, &monitor->pinned, error) &&
           (!monitor->cpus_named || target_check_measured(monitor, &monitor->measured, error)) &&
           (check_pin(monitor, &monitor->sampler_cpus, error) ||
            error_prefix(error, "--sampler-cpu: "));
}

bool target_prepare(struct monitor *monitor, struct error *error)
{
    const struct monitor_settings *const settings = &monitor->settings;
    struct target *const target = &monitor->target;

    *target = (struct target){
        .scope = settings->scope,
        .mode = settings->mode,
        .cgroup_path = settings->cgroup,
        .cgroup_fd = -1,
        .cgroup_time_fd = -1,
        .passive = settings->passive,
        .samples_functions = settings->tracking[BREAKDOWN_FUNCTIONS] == TRACKING_NAMED,
        .frequency_hz = settings->frequency_hz,
    };
    memcpy(target->tracking, settings->tracking, sizeof(target->tracking));
    /* This makes each switch dearer and cannot be undone in a storm, so it is never a default. */
    target->reports_exits = target->tracking[BREAKDOWN_TASKS] == TRACKING_NAMED;
    if (!prepare_cpus(monitor, error) || (settings->cgroup && !cgroup_open(target, error)))
        return false;
    if (settings->pids.count && !(monitor->attached = workload_attach(&settings->pids, error)))
        return false;
    if (monitor->attached) {
        target->pid = workload_pid(monitor->attached);
        target->tree = *workload_tree(monitor->attached);
    }
    if (!settings->command)
        return true;

    /* The CPUs of a --sysroot are not this machine's, so nothing is pinned to them. */
    const bool pins = cpuset_count(&monitor->pinned) && !sysroot_is_set();
    const struct thread_pinning pinning = {monitor->pin_order, settings->skip_mask};
    struct launch launch = {settings->command, settings->command_io, &monitor->saved_state,
                            pins ? &monitor->pinned : NULL,
                            .thread_pinning = pins && settings->pin_threads ? &pinning : NULL};

    if (!markers_prepare(monitor, &launch, error))
        return false;
    monitor->command = workload_prepare(&launch, error);
    monitor->signals.command = monitor->command;
    if (monitor->command && !monitor->attached) {
        target->pid = workload_pid(monitor->command);
        target->tree = *workload_tree(monitor->command);
        target->held = target->is_command = true;
    }
    return monitor->command != NULL;
}

/* An attached process may have another cpuset than percore, but a command inherits percore's. */
struct cpuset target_default_cpus(const struct monitor *monitor)
{
    const struct machine *const machine = monitor->machine;
    const bool limits_cpus = monitor->target.scope == SCOPE_TASK && monitor->target.is_command &&
                             cpuset_count(&machine->online) > MAX_CPUS_FOR_A_TASK;

    return monitor->target.scope == SCOPE_SYSTEM || limits_cpus ? machine->allowed
                                                                : machine->online;
}

/* Tells whether a task counts on all CPUs. Only -c or a later choice limits that, not -C. */
static bool counts_everywhere(const struct monitor *monitor)
{
    const struct cpuset measured = cpuset_from_list(&monitor->measured);
    const struct cpuset pinned = cpuset_from_list(&monitor->pin_order);

    return !monitor->cpus_named ||
           (!monitor->settings.measure_expressions.count && cpuset_equal(&measured, &pinned));
}

struct cpuset target_followed_cpus(const struct monitor *monitor)
{
    const struct cpuset measured = cpuset_from_list(&monitor->measured);
    const struct cpuset reachable = target_default_cpus(monitor);

    if (monitor->target.scope != SCOPE_TASK || monitor->target.on_any_cpu ||
        !counts_everywhere(monitor))
        return (struct cpuset){0};
    return cpuset_difference(&reachable, &measured);
}

static struct availability try_target(struct monitor *monitor, enum scope scope, enum mode mode)
{
    monitor->target.scope = scope;
    monitor->target.mode = mode;
    if (!monitor->cpus_named) {
        const struct cpuset cpus = target_default_cpus(monitor);

        monitor->measured = cpuset_to_list(&monitor->arena, &cpus);
    }

    const struct source_context context = {&monitor->arena, monitor->machine, &monitor->target,
                                           cpuset_from_list(&monitor->measured),
                                           monitor->machine->online};

    if (scope == SCOPE_TASK && monitor->target.is_command &&
        command_changes_identity(monitor->settings.command[0]))
        return (struct availability){ABSENT_DENIED,
                                     "the kernel takes counters away from a set-user-ID "
                                     "program",
                                     {.advice = "count its CPUs, with -C and --system"}};
    return perf_check_access(&context);
}

bool target_choose_scope(struct monitor *monitor, struct error *error)
{
    static const char *const mode_phrases[] = {"", ", in user mode", ", in kernel mode"};
    const struct monitor_settings *const settings = &monitor->settings;
    const struct availability availability = try_target(monitor, settings->scope, settings->mode);
    const bool may_be_task =
        settings->scope == SCOPE_TASK || (!settings->scope_named && settings->command);

    if (!availability.absence && !settings->mode_named && markers_need_user_mode(monitor)) {
        monitor->target.mode = MODE_USER;
        monitor->warning = "Counting only user mode: the command counts its regions itself, with "
                           "your rights; --as-root counts the kernel too";
    }
    if (!availability.absence || ((settings->passive || sysroot_is_set()) && !settings->mode_named))
        return true;

    const struct availability as_task =
        may_be_task ? try_target(monitor, SCOPE_TASK, settings->mode) : availability;

    if (may_be_task &&
        (!as_task.absence ||
         (!settings->mode_named && !try_target(monitor, SCOPE_TASK, MODE_USER).absence))) {
        monitor->warning = arena_printf(
            &monitor->arena, "Counting only %s%s: %s", target_describe(monitor),
            mode_phrases[monitor->target.mode], availability_text(&monitor->arena, availability));
        return true;
    }
    /* For -p and --cgroup, /proc and cpu.stat still describe what was named, so the run goes on. */
    if (settings->mode_named || (settings->scope_named && !monitor->attached && !settings->cgroup))
        return error_set(error, STATUS_UNMEASURABLE, "cannot count %s%s: %s",
                         target_describe(monitor), mode_phrases[settings->mode],
                         availability_text(&monitor->arena, as_task));
    try_target(monitor, settings->scope, settings->mode);
    monitor->warning = arena_printf(&monitor->arena, "Reading only %s: %s",
                                    settings->cgroup ? "cpu.stat and /proc" : "/proc",
                                    availability_text(&monitor->arena, availability));
    return true;
}

/* On a hybrid CPU, each core type needs its own counters, and each CPU a clock to scale them. */
void target_choose_counters(struct monitor *monitor)
{
    const struct monitor_settings *const settings = &monitor->settings;
    const struct machine *const machine = monitor->machine;
    const bool is_hybrid =
        machine->core_type_count > 1 || text_starts_with(machine->core_types[0].pmu ?: "", "cpu_");
    const bool shows_cpus =
        settings->cpu_columns != CPU_COLUMNS_UNUSED || !settings->without_findings;
    const struct cpuset reachable = target_default_cpus(monitor);
    /* Only counters on each CPU tell that a pinned task has left. */
    const bool watches_pin =
        monitor->cpus_named && (shows_cpus || cpuset_count(&reachable) <= MAX_CPUS_FOR_A_TASK);

    if (monitor->target.scope != SCOPE_TASK || is_hybrid || !counts_everywhere(monitor) ||
        watches_pin || settings->record_path || settings->cpu_columns == CPU_COLUMNS_NEEDED ||
        settings->tracking[BREAKDOWN_TASKS] == TRACKING_NAMED ||
        monitor->target.samples_functions ||
        (shows_cpus && monitor->measured.count <= MAX_CPUS_FOR_A_TASK) ||
        try_target(monitor, SCOPE_TASK, monitor->target.mode).absence)
        return;
    monitor->target.on_any_cpu = true;
    if (settings->cpu_columns == CPU_COLUMNS_PREFERRED)
        monitor->warning = text_join(
            &monitor->arena, monitor->warning, ". ",
            arena_printf(&monitor->arena,
                         "Counting on each of %zu CPUs would slow every fork, so there is one "
                         "column; --by cpu gives all",
                         monitor->measured.count));
}

const char *target_describe(struct monitor *monitor)
{
    const struct target *const target = &monitor->target;

    if (target->scope == SCOPE_CGROUP)
        return arena_printf(&monitor->arena, "cgroup %s", target->cgroup_path);
    if (target->scope == SCOPE_SYSTEM)
        return "all tasks";
    if (!monitor->attached)
        return "the command";

    const struct pid_list *const pids = &monitor->settings.pids;
    const char *list = NULL;

    for (size_t i = 0; i < pids->count; i++)
        list = text_join(&monitor->arena, list, ", ",
                         arena_printf(&monitor->arena, "%d", pids->pids[i]));
    return arena_printf(&monitor->arena, "%s %s", pids->count > 1 ? "processes" : "process", list);
}
