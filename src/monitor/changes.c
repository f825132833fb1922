/* The changes that the user can make to a running measurement: its groups, CPUs and pinning. */
#include <errno.h>

#include "checks.h"
#include "percore/monitor/monitor.h"
#include "plans.h"
#include "target.h"

static bool bind_now(struct monitor *monitor, struct planner *planner, const struct group *group,
                     struct bound_group *bound, struct error *error)
{
    if (monitor->attached) /* Events must be tried on a process that still runs. */
        monitor->target.pid = workload_pid(monitor->attached);
    return planner_bind(planner, group, bound, error) && sysfs_check(error);
}

/* Binds an extra group, or reuses its binding if the group was counted before. */
static bool bind_once(struct monitor *monitor, const struct group *group, struct bound_group *bound,
                      struct error *error)
{
    for (size_t i = 0; i < monitor->extra_count; i++) {
        *bound = monitor->extras[i];
        if (bound->group == group)
            return true;
    }
    if (!bind_now(monitor, monitor->planner, group, bound, error))
        return false;
    *ARENA_PUSH(&monitor->arena, monitor->extras, monitor->extra_count) = *bound;
    return true;
}

bool monitor_bind_group(struct monitor *monitor, const struct group *group,
                        struct bound_group *bound, struct error *error)
{
    return bind_once(monitor, group, bound, error) &&
           planner_require(monitor->planner, bound, error);
}

bool monitor_check_group(struct monitor *monitor, const struct group *group, struct error *error)
{
    struct planner *const planner =
        planner_new(monitor->catalog, monitor->machine, &monitor->target, &monitor->measured);
    struct bound_group bound;
    const bool works =
        bind_now(monitor, planner, group, &bound, error) && planner_require(planner, &bound, error);

    planner_free(planner);
    return works;
}

bool monitor_raise_tracking(struct monitor *monitor, enum breakdown_kind kind,
                            enum tracking_level level, struct error *error)
{
    enum tracking_level *const present = &monitor->settings.tracking[kind];

    if (!monitor->sampler || *present == TRACKING_OFF || *present >= level)
        return true;
    *present = level;
    tracking_set_level(monitor->tracking, kind, level);
    return plans_reopen(monitor, error);
}

static bool switch_sampling(struct monitor *monitor, bool is_on, struct error *error)
{
    monitor->target.samples_functions = is_on;
    tracking_set_level(monitor->tracking, BREAKDOWN_FUNCTIONS,
                       is_on ? TRACKING_NAMED : TRACKING_OFF);
    return plans_share_counters(monitor, error);
}

/* A recording may be cut at any time, and its reader looks for functions only near the end. */
bool monitor_sample_functions(struct monitor *monitor, bool is_wanted, struct error *error)
{
    const bool goes_on =
        monitor->settings.tracking[BREAKDOWN_FUNCTIONS] == TRACKING_NAMED || monitor->recorder;

    if (!monitor->sampler || is_wanted == monitor->target.samples_functions ||
        (!is_wanted && goes_on))
        return true;
    if (!is_wanted)
        return switch_sampling(monitor, false, error);
    if (monitor->target.passive)
        return error_set(error, STATUS_BAD_INPUT,
                         "sampling would interrupt the CPUs, and --passive forbids that");
    if (monitor->attached) /* A refusal is explained by a process that still runs. */
        monitor->target.pid = workload_pid(monitor->attached);
    if (switch_sampling(monitor, true, error) && check_tracked(monitor, BREAKDOWN_FUNCTIONS, error))
        return true;
    switch_sampling(monitor, false, &(struct error){0});
    return false;
}

bool monitor_set_extra_group(struct monitor *monitor, const struct group *group,
                             struct error *error)
{
    const struct monitor before = *monitor;
    struct bound_group bound = {0};

    if (group && !monitor_bind_group(monitor, group, &bound, error))
        return false;
    monitor->groups =
        ARENA_COPY(&monitor->arena, monitor->groups, monitor->settings.group_count + 1);
    monitor->groups[0] = bound;
    return plans_apply_change(monitor, &before, error);
}

bool monitor_set_cpus(struct monitor *monitor, const struct cpu_list *cpus, struct error *error)
{
    const struct monitor before = *monitor;

    if (!target_check_measured(monitor, cpus, error))
        return false;
    monitor->measured =
        (struct cpu_list){ARENA_COPY(&monitor->arena, cpus->cpus, cpus->count), cpus->count};
    monitor->cpus_named = monitor->has_changed_cpus = true;
    return plans_apply_change(monitor, &before, error);
}

bool monitor_next_turn(struct monitor *monitor, struct error *error)
{
    return plans_next_turn(monitor, error);
}

struct pin_request {
    const struct cpuset *cpus;
    int cause; /* the errno of a thread that could not be pinned, or 0 */
};

static void pin_thread(pid_t process, pid_t thread, void *context)
{
    struct pin_request *const request = context;
    struct cpuset before, granted;

    (void)process;
    if (!affinity_get(thread, &before) || !affinity_set(thread, request->cpus) ||
        !affinity_get(thread, &granted)) {
        request->cause = errno == ESRCH ? request->cause : errno;
    } else if (!cpuset_equal(&granted, request->cpus)) {
        affinity_set(thread, &before); /* The thread's cpuset allowed only some of the CPUs. */
        request->cause = EINVAL;
    }
}

bool monitor_pin(struct monitor *monitor, pid_t thread, const struct cpuset *cpus,
                 struct error *error)
{
    const struct workload *const workload = monitor_workload(monitor);
    const struct monitor before = *monitor;
    struct pin_request request = {cpus, 0};
    struct cpuset present;

    if (sysroot_is_set())
        return error_set(error, STATUS_BAD_INPUT, "nothing can be pinned under --sysroot");
    if (!thread && !workload)
        return error_set(error, STATUS_BAD_INPUT, "there is no workload; select a thread to pin");
    if (!affinity_get(thread ?: workload_pid(workload), &present))
        return error_set(error, STATUS_BAD_INPUT, "cannot pin: the task has ended");
    if (thread)
        pin_thread(0, thread, &request);
    else
        process_each_in_tree(workload_tree(workload), pin_thread, &request);
    if (request.cause)
        return error_set(error, STATUS_BAD_INPUT, "cannot pin to CPU %s: %s",
                         cpuset_format(&monitor->arena, cpus),
                         request.cause == EINVAL
                             ? "a CPU is offline, or the kernel or the task's cpuset forbids it"
                             : "the task belongs to another user; use sudo");
    if (thread)
        return true;
    monitor->pinned = *cpus;
    return plans_apply_change(monitor, &before, error);
}
