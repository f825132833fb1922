/*
 * Shares a group's counts among threads in a storm. A timer tells how long each thread ran. A short
 * burst of samples in each interval tells how fast it counts, so that each keeps its own ratios.
 */
#pragma once

#include "percore/source/perf/event.h"
#include "source/switches/accounting/accounting.h"

/* What a group has gained. The values are by member, and then the time for which it ran. */
struct group_gain {
    uint32_t group_serial;
    size_t member_count, switch_member; /* as in struct perf_tap */
    const uint64_t *values;
    const size_t *places; /* by member, in the CPU's charges; 0 for none */
};

/* Notes a gain that was surely the task's own. `cost_ns` of its time went into the sample. */
void storm_counts_learn(struct task *task, const struct group_gain *gain, uint64_t cost_ns);

/* Charges a gain to the tasks that the timer has met. Returns false if it has met none. */
bool storm_counts_share(struct accounting *accounting, enum interval interval,
                        struct cpu_account *cpu, const struct group_gain *gain);
