/* Turns the readings of two snapshots into what each event gained on each CPU, in its unit. */
#pragma once

#include "percore/snapshot/snapshot.h"

/* One event on one CPU. The times are those of struct reading. */
struct measurement {
    enum absence absence;
    double value;
    double enabled_s, running_s, watched_s;
    bool level;
};

/* All that the rows of a table are computed from. The arrays follow the order of `cpus`. */
struct measurements {
    const struct schema *schema;
    const struct bound_group *group;
    struct cpu_list cpus;
    struct measurement **of_event; /* An array for each event of the group. */
    struct measurement *presence;  /* The share of the window in which each CPU was online. */
    size_t *column_of;             /* The index of each CPU's column. */
};

struct measurement measurement_take(const struct snapshot *from, const struct snapshot *to,
                                    const struct bound_event *event, uint32_t cpu);

/* The caller fills in `column_of`. */
struct measurements *measurements_take(struct arena *arena, const struct snapshot *from,
                                       const struct snapshot *to, const struct bound_group *group,
                                       struct cpu_list cpus);
