/* Opens a run's first plan, and a new one whenever its CPUs, groups or cgroup change. */
#pragma once

#include "state.h"

bool plans_open_first(struct monitor *monitor, struct error *error);

/* Tells whether to poll for new CPUs, because waiting for the next sample would lose counts. */
bool plans_need_cpu_polling(const struct monitor *monitor);

/* Opens a new plan if hotplug, a starved group, a new cgroup or a due retry calls for one. */
void plans_update(struct monitor *monitor, uint32_t sampler_events);

/* Opens a plan for the groups or CPUs that differ from `before`. On failure it restores those. */
bool plans_apply_change(struct monitor *monitor, const struct monitor *before, struct error *error);

/* Switches to the next of the groups that take turns. On failure nothing changes. */
bool plans_next_turn(struct monitor *monitor, struct error *error);

/* Opens a plan for the present schema. It keeps the counters that work, and starts no group. */
bool plans_reopen(struct monitor *monitor, struct error *error);

/* Opens the plan again after target.samples_functions has changed, and starts a new interval. */
bool plans_share_counters(struct monitor *monitor, struct error *error);
