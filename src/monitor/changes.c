/* Where our own threads run, and pinning on request. */
#include <errno.h>

#include "percore/base/process.h"
#include "state.h"

void avoid_measured_cpus(struct monitor *monitor)
{
    const struct machine *const machine = monitor->machine;
    const struct cpuset measured = cpuset_from_list(&monitor->measured);
    const struct cpuset unwanted =
        cpuset_difference(&machine->allowed, &monitor->saved_state.affinity);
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
        process_each_in_tree(workload_tree(workload), pin_thread, &pinning);
    if (pinning.cause)
        return error_set(error, STATUS_BAD_INPUT, "cannot pin to CPU %s: %s",
                         cpuset_format(&monitor->arena, cpus),
                         pinning.cause == EINVAL
                             ? "a CPU is offline, or the kernel or the task's cpuset forbids it"
                             : "the task belongs to another user; use sudo");
    if (thread)
        return true;
    monitor->pinned = *cpus;
    return plans_apply_change(monitor, &before, error);
}
