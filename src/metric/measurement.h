/* What one event gained on one CPU between two snapshots. */
#pragma once

#include "percore/snapshot/snapshot.h"

struct measurement {
    enum absence absence;
    double value;
    double enabled_s, running_s;
    double watched_s;
    bool level;
};

/* With no event, the value is the share of the window in which the CPU was online. */
struct measurement measurement_take(const struct snapshot *from, const struct snapshot *to,
                                    const struct bound_event *event, uint32_t cpu);

/* One for each CPU. */
struct measurement *measurements_take(struct arena *arena, const struct snapshot *from,
                                      const struct snapshot *to, const struct cpu_list *cpus,
                                      const struct bound_event *event);
