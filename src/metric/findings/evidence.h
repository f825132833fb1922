/* Computes the evidence of a step, which is the time between two reads of the evidence. */
#pragma once

#include "percore/metric/findings/evidence.h"
#include "percore/metric/table.h"

enum evidence {
    BUSY,
    CLOCK,
    REPORTED_CLOCK,
    BASE_CLOCK,
    NOMINAL_CLOCK,
    LOWEST_CLOCK,
    HIGHEST_CLOCK,
    STEAL,
    HEAT_LIMIT,
    PACKAGE_HEAT_LIMIT,
    POWER_LIMIT,
    PACKAGE_POWER_LIMIT,
    CORE_THROTTLES,
    PACKAGE_THROTTLES,
    IDLE,
    IDLE_CPUS,
    WAITING,
    IRQ_TIME,
    /* The rest is read only if some CPU is pinned or isolated. */
    TASK_TIME,
    WORKLOAD_TIME,
    SIBLING_BUSY,
    DEVICE_INTERRUPTS,
    SMIS,
    EVIDENCE_COUNT,
};

struct step {
    const struct schema *schema;
    const struct table *table;              /* The evidence by CPU. */
    const struct row *rows[EVIDENCE_COUNT]; /* NULL for a metric that a recording lacks. */
    double *values[EVIDENCE_COUNT];         /* By CPU number; NULL where there is no row. */
    bool is_complete;                       /* Every source was read in the step. */
    double workload_skew; /* How much the windows of TASK_TIME and WORKLOAD_TIME differ, from 0
                             to 1. */
};

struct step step_build(struct arena *arena, const struct snapshot *from, const struct snapshot *to);

/* These return NaN for what was not measured, so that every comparison with it is false. */
double step_value(const struct step *step, enum evidence evidence, uint32_t cpu);
double step_total(const struct step *step, enum evidence evidence);
