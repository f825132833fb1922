/* The metrics that findings are drawn from. */
#pragma once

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
    /* The rest is read only where some CPU is pinned to or isolated. */
    TASK_TIME,
    WORKLOAD_TIME,
    SIBLING_BUSY,
    IRQ_TIME,
    DEVICE_INTERRUPTS,
    SMIS,
    EVIDENCE_COUNT,
};

/* The evidence of one stretch of time. */
struct step {
    const struct schema *schema;
    const struct table *table; /* by CPU */
    const struct row *rows[EVIDENCE_COUNT];
    double *values[EVIDENCE_COUNT]; /* by CPU number; NULL where there is no row */
    bool is_complete;               /* no source has gone unread */
    /* The share of the time that only one of TASK_TIME and WORKLOAD_TIME was watched for. */
    double workload_skew;
};

struct step step_build(struct arena *arena, const struct snapshot *from, const struct snapshot *to);

/* NaN if it was not measured, so that every comparison with it is false. */
double step_value(const struct step *step, enum evidence evidence, uint32_t cpu);
double step_total(const struct step *step, enum evidence evidence);
