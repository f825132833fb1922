/* Finds the cgroups that their CPU quota throttled in a step. */
#pragma once

#include "causes.h"

/* Whether a throttled cgroup had tasks on a CPU. Only the tasks of the run's scope count. */
bool quotas_throttle_cpu(struct causes *causes, uint32_t cpu);

bool quotas_throttle_task(struct causes *causes, const struct key *task);

/* The values are the percent of its periods in which a cgroup was stopped, and its quota. */
struct culprits *blame_quotas(struct causes *causes, const struct effect *effect);
