/*
 * An event is read at moments of its own, and a CPU may be offline for a while. JSON does not list
 * those times, but its rates imply them.
 */
#pragma once

#include "percore/metric/table.h"

/* Each list is by column, and has NaN where no rate tells the time. */
struct table_times {
    double **of_event_s;
    double *of_cpus_s;
};

struct table_times table_times_of(struct arena *arena, const struct table *table);
