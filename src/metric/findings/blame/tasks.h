/* Finds who ran on some CPUs in a step, and who waited for them. */
#pragma once

#include "causes.h"

/* Each figure is the time that threads waited for one CPU, in percent of the wall time. */
struct cpu_waiting {
    double all_percent;
    double contested_percent; /* Without percore, background work and throttled cgroups. */
    double long_percent;      /* Of that, what does not come in the brief waits of wake-ups. */
    double intruding_percent; /* The CPU time of intruders, also where only /proc puts it here. */
};

/* Returns NULL unless the waiting is known of tasks that ran there for half of the time. */
const struct cpu_waiting *tasks_waiting(struct causes *causes, uint32_t cpu);

/* An intruder is a task that is neither the workload's nor percore's. This sums those seen. */
double tasks_intruding_percent(struct causes *causes, const struct cpuset *cpus);

struct culprits *blame_runners(struct causes *causes, const struct effect *effect);
struct culprits *blame_intruders(struct causes *causes, const struct effect *effect);
struct culprits *blame_waiters(struct causes *causes, const struct effect *effect);
