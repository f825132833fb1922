/* Decides what a run measures: which tasks, in which mode, and on which CPUs. */
#pragma once

#include "state.h"

/* Checks the CPUs, processes and cgroup of the settings, and forks the command. */
bool target_prepare(struct monitor *monitor, struct error *error);

/* Finds the widest scope and mode that the kernel allows, and the CPUs that follow from them. */
bool target_choose_scope(struct monitor *monitor, struct error *error);

/* Decides whether a task gets counters on each CPU, or one set that follows it everywhere. */
void target_choose_counters(struct monitor *monitor);

const char *target_describe(struct monitor *monitor);
struct cpuset target_default_cpus(const struct monitor *monitor);

/* Returns the CPUs outside the measured ones on which a task is still counted if it moves there. */
struct cpuset target_followed_cpus(const struct monitor *monitor);

/* Fails if none of the CPUs is online. */
bool target_check_measured(const struct monitor *monitor, const struct cpu_list *cpus,
                           struct error *error);
