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

/* With no event, only whether the CPU was online, and the length of the window. */
struct measurement measurement_take(const struct snapshot *from, const struct snapshot *to,
                                    const struct bound_event *event, uint32_t cpu);
