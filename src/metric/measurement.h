/* Turns the readings of two snapshots into what each event gained on each CPU, in its unit. */
#pragma once

#include "percore/metric/row.h"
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

/* Returns a raw count in its unit. */
double measurement_scaled(double count, double scale);

/* An event's row is computed as a metric whose formula is just that event. This fills in both. */
struct bound_metric measurement_metric_of(const struct bound_group *group, const size_t *event,
                                          struct formula *formula);

/* Applies a formula to measured inputs. */
struct cell measurement_apply(const struct formula *formula, const double *inputs, double coverage);
