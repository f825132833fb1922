/*
 * Chooses how multiplexed events are scaled. Scaling by time assumes a steady load, and fails badly
 * if the load's phases fall in step with the rotation. So an event is scaled by a basis: another
 * event that is counted whenever it is, and at other times too.
 */
#pragma once

#include "group.h"

#define NO_EVENT SIZE_MAX

/* The kinds of basis, best first. */
enum scaling {
    SCALE_BY_OPERAND, /* an event of the same formula, which keeps their ratio as it was counted */
    SCALE_BY_CYCLES,
    SCALING_COUNT
};

struct scaled_event {
    const struct encoding *encoding;
    const struct request *request;   /* NULL for a helper */
    size_t scaled_by[SCALING_COUNT]; /* the index of each basis, or NO_EVENT */
    size_t copies;                   /* how many groups have the event */
};

/* Fills in the list's events. `ratios` has each formula's events. `cycles_event` may be NULL. */
void scaling_choose(struct arena *arena, struct perf_group_list *list,
                    const struct perf_group_list *ratios, const struct encoding *cycles_event);
