#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "percore/base/process.h"
#include "run.h"

/* A CPU is listed as online a moment before perf and its msr device are ready. */
#define FIRST_RETRY_NS (5 * NS_PER_MS)
enum {
    MOST_RETRIES = 10
};

/* Our threads keep off the measured CPUs, or failing that off the pinned and the isolated ones. */
static void move_aside(struct monitor *monitor)
{
    const struct machine *const machine = monitor->machine;
    const struct cpuset measured = cpuset_from_list(&monitor->measured);
    const struct cpuset unwanted =
        cpuset_difference(&machine->allowed, &monitor->inheritance.affinity);
    struct cpuset cores = {0}, siblings = {0}, cpus = machine->allowed;

    CPUSET_EACH(cpu, &measured)
        cpuset_add(&cores, machine->cpus[cpu].instance[DOMAIN_CORE]);
    CPUSET_EACH(cpu, &machine->allowed)
        if (cpuset_has(&cores, machine->cpus[cpu].instance[DOMAIN_CORE]))
            cpuset_add(&siblings, cpu);

    const struct cpuset *const avoided[] = {&machine->isolated, &unwanted, &monitor->pinned,
                                            &measured, &siblings};

    for (size_t i = 0; i < COUNT_OF(avoided); i++) {
        const struct cpuset rest = cpuset_difference(&cpus, avoided[i]);

        if (cpuset_count(&rest))
            cpus = rest;
    }
    if (cpuset_count(&monitor->sampler_cpus))
        cpus = monitor->sampler_cpus;
    if (sysroot_is_set())
        return;
    affinity_set(0, &cpus);
    if (monitor->sampler)
        sampler_set_affinity(monitor->sampler, &cpus);
}

static struct schema *make_schema(struct monitor *monitor)
{
    const struct schema draft = {
        .start_unix_s = monitor->plan ? monitor->plan->schema->start_unix_s : 0,
        .command = monitor->settings.command,
        .label = "",
        .scope = monitor->target.scope,
        .mode = monitor->target.mode,
        .target = target_describe(monitor),
        .pinned = monitor->pinned,
        .groups = monitor->groups + !monitor->has_extra,
        .group_count = monitor->settings.group_count + monitor->has_extra,
        .evidence = monitor->evidence.group ? &monitor->evidence : NULL,
    };

    planner_set_cpus(monitor->planner, monitor->machine, &monitor->measured);
    return planner_make_schema(monitor->planner, &draft);
}

enum change {
    CHANGE_QUIETLY, /* between two samples */
    CHANGE_NOW,     /* with a snapshot of its own */
    CHANGE_LINEUPS, /* quietly, and sharing nothing with the old plan */
};

static bool adopt(struct monitor *monitor, struct schema *schema, enum change change,
                  struct error *error)
{
    struct cpuset online;

    if (!sysfs_cpuset(&online, CPU_DIRECTORY "/online"))
        online = monitor->machine->online;
    online = cpuset_intersection(&online, &monitor->machine->online);

    struct plan *const plan = plan_open(monitor->planner, schema, &online,
                                        change == CHANGE_LINEUPS ? NULL : monitor->plan, error);

    if (!plan)
        return false;
    if (monitor->sampler)
        sampler_switch(monitor->sampler, plan, change == CHANGE_NOW);
    plan_close(monitor->plan);
    monitor->plan = plan;
    memcpy(monitor->groups + !monitor->has_extra, schema->groups,
           schema->group_count * sizeof(*schema->groups));
    monitor->retry_ns = plan->incomplete && monitor->retry_count < MOST_RETRIES
                            ? clock_now_ns() + (FIRST_RETRY_NS << monitor->retry_count++)
                            : 0;
    return true;
}

/* All bad input is found before anything is called unmeasurable. */
static bool bind_groups(struct monitor *monitor, struct error *error)
{
    const struct monitor_settings *const settings = &monitor->settings;
    struct bound_group *const bound = monitor->groups + 1;

    for (size_t i = 0; i < settings->group_count; i++)
        if (!planner_bind(monitor->planner, settings->groups[i], &bound[i], error))
            return false;
    for (size_t i = 0; i < settings->group_count; i++) {
        if (settings->groups_named && !planner_require(monitor->planner, &bound[i], error))
            return false;
        bound[i].since_ns = 0;
        if (bound[i].missing)
            monitor->complaint =
                text_join(&monitor->arena, monitor->complaint, ". ", bound[i].missing);
    }
    return true;
}

bool replan_first(struct monitor *monitor, struct error *error)
{
    monitor->planner =
        planner_new(monitor->catalog, monitor->machine, &monitor->target, &monitor->measured);
    monitor->groups =
        ARENA_NEW(&monitor->arena, struct bound_group, monitor->settings.group_count + 1);
    move_aside(monitor);
    return bind_groups(monitor, error) &&
           adopt(monitor, make_schema(monitor), CHANGE_QUIETLY, error);
}

/* Returns the present schema unless a CPU has come that the machine did not have. */
static struct schema *welcome_new_cpus(struct monitor *monitor, struct error *error)
{
    struct cpuset online;

    sysfs_cpuset(&online, CPU_DIRECTORY "/online");
    online = cpuset_difference(&online, &monitor->machine->online);
    if (!cpuset_count(&online) || cpuset_next(&online, monitor->machine->cpu_limit) < CPU_LIMIT)
        return monitor->plan->schema;

    const struct machine *const machine = machine_read(&monitor->arena, monitor->machine, error);

    monitor->machine = machine ?: monitor->machine;
    if (!monitor->cpus_named) {
        const struct cpuset before = cpuset_from_list(&monitor->measured);
        const struct cpuset now = target_default_cpus(monitor);
        const struct cpuset both = cpuset_union(&before, &now);

        monitor->measured = cpuset_to_list(&monitor->arena, &both);
    }
    return make_schema(monitor);
}

void replan_follow(struct monitor *monitor, uint32_t news)
{
    const bool retry = monitor->retry_ns && clock_now_ns() >= monitor->retry_ns;
    const bool repack = (news & SAMPLER_STARVED) && clock_now_ns() >= monitor->repack_ns;
    struct error error;

    if (news & SAMPLER_CPUS_CHANGED)
        monitor->retry_count = 0;
    else if (!retry && !repack)
        return;
    if (repack) { /* if that does not help, it is tried less and less often */
        monitor->repack_pause_ns = MAX(2 * monitor->repack_pause_ns, 2 * NS_PER_S);
        monitor->repack_ns = clock_now_ns() + monitor->repack_pause_ns;
    }
    monitor->retry_ns = 0;
    if (!adopt(monitor, welcome_new_cpus(monitor, &error), repack ? CHANGE_LINEUPS : CHANGE_QUIETLY,
               &error))
        note("%s", error.text);
    move_aside(monitor);
}

/* The caller has changed the monitor; if no plan can be made of that, the change is undone. */
static bool adopt_change(struct monitor *monitor, const struct monitor *before, struct error *error)
{
    if (!monitor->sampler)
        error_set(error, STATUS_UNMEASURABLE, "measuring has ended");
    if (monitor->sampler && adopt(monitor, make_schema(monitor), CHANGE_NOW, error)) {
        move_aside(monitor);
        return true;
    }
    monitor->groups = before->groups;
    monitor->has_extra = before->has_extra;
    monitor->measured = before->measured;
    monitor->cpus_named = before->cpus_named;
    monitor->pinned = before->pinned;
    planner_set_cpus(monitor->planner, monitor->machine, &monitor->measured);
    return false;
}

static void copy_groups(struct monitor *monitor)
{
    monitor->groups =
        ARENA_COPY(&monitor->arena, monitor->groups, monitor->settings.group_count + 1);
}

bool monitor_set_extra_group(struct monitor *monitor, const struct group *group,
                             struct error *error)
{
    const struct monitor before = *monitor;
    struct bound_group bound = {0};

    if (group && (!planner_bind(monitor->planner, group, &bound, error) ||
                  !planner_require(monitor->planner, &bound, error)))
        return false;
    copy_groups(monitor);
    monitor->groups[0] = bound;
    monitor->has_extra = group != NULL;
    return adopt_change(monitor, &before, error);
}

bool monitor_set_cpus(struct monitor *monitor, const struct cpu_list *cpus, struct error *error)
{
    const struct monitor before = *monitor;

    if (!target_check_measured(monitor, cpus, error))
        return false;
    monitor->measured =
        (struct cpu_list){ARENA_COPY(&monitor->arena, cpus->cpus, cpus->count), cpus->count};
    monitor->cpus_named = true;
    copy_groups(monitor);
    for (size_t i = 0; i <= monitor->settings.group_count; i++)
        monitor->groups[i].since_ns = SINCE_NEXT_SNAPSHOT;
    return adopt_change(monitor, &before, error);
}

struct pinning {
    const struct cpuset *cpus;
    int cause;
};

static void pin_thread(pid_t process, pid_t thread, void *context)
{
    struct pinning *const pinning = context;
    struct cpuset before, granted;

    (void)process;
    if (!affinity_get(thread, &before) || !affinity_set(thread, pinning->cpus) ||
        !affinity_get(thread, &granted)) {
        pinning->cause = errno == ESRCH ? pinning->cause : errno;
    } else if (!cpuset_equal(&granted, pinning->cpus)) {
        affinity_set(thread, &before); /* its cpuset narrowed the pin */
        pinning->cause = EINVAL;
    }
}

bool monitor_pin(struct monitor *monitor, pid_t thread, const struct cpuset *cpus,
                 struct error *error)
{
    const struct workload *const workload = monitor_workload(monitor);
    const struct monitor before = *monitor;
    struct pinning pinning = {cpus, 0};
    struct cpuset present;

    if (sysroot_is_set())
        return error_set(error, STATUS_BAD_INPUT, "nothing can be pinned under --sysroot");
    if (!thread && !workload)
        return error_set(error, STATUS_BAD_INPUT, "there is no workload; select a thread to pin");
    if (!affinity_get(thread ?: workload_pid(workload), &present))
        return error_set(error, STATUS_BAD_INPUT, "cannot pin: the task has ended");
    if (thread)
        pin_thread(0, thread, &pinning);
    else
        process_each_thread(workload_pid(workload), true, pin_thread, &pinning);
    if (pinning.cause)
        return error_set(error, STATUS_BAD_INPUT, "cannot pin to CPU %s: %s",
                         cpuset_format(&monitor->arena, cpus),
                         pinning.cause == EINVAL
                             ? "a CPU is offline, or the kernel or the task's cpuset forbids it"
                             : "the task belongs to another user; use sudo");
    if (thread)
        return true;
    monitor->pinned = *cpus;
    return adopt_change(monitor, &before, error);
}
