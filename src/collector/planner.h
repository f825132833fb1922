/* The planner's state, and the step from a name to channels. */
#pragma once

#include "percore/bind/bind.h"
#include "percore/collector/plan.h"
#include "percore/collector/sources.h"
#include "percore/source/sources.h"

/* A channel of the run. Its place in the planner's list is its index in every schema. */
struct run_channel {
    struct request request;
    struct availability availabilities[CORE_TYPE_LIMIT];
    bool probed[CORE_TYPE_LIMIT];
};

struct planner {
    struct arena arena;
    struct catalog *catalog;
    const struct target *target;
    const struct machine *machine;
    struct cpu_list measured;
    bool *type_is_measured;
    struct cpuset followed;
    struct run_channel **entries;
    size_t entry_count;
    struct channel *channels; /* those of the newest schema */
    size_t channel_count;
    const uint32_t *no_readings, *presence_of_cpu; /* by CPU number */
    size_t reading_count;
    const struct encoding *cycles[CORE_TYPE_LIMIT];
    size_t cycles_count; /* of the core types, those for which that has been looked up */
};

struct source_context planner_context(struct planner *planner, const struct cpuset *online);

/* For order.cycles. */
const struct encoding *const *planner_cycles(struct planner *planner);

/* Fails only on bad input. `suggestion` holds the nearest of the group's own names. */
bool event_resolve(struct planner *planner, const struct group_event *wanted,
                   struct suggestion *suggestion, struct named_event *named, struct error *error);
void event_probe(struct planner *planner, struct named_event *named);

/* A built-in group wastes no counter on an event whose metrics all lack another one. */
void rebind_without_useless_events(struct planner *planner, struct bound_group *bound);
