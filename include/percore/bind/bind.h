/* Gives the names in a group their meaning, on a live machine or in a file. */
#pragma once

#include "percore/base/text.h"
#include "percore/snapshot/schema.h"

/* An event whose name is understood. Its bindings are final once it has been probed. */
struct named_event {
    struct bound_event event;
    struct binding *bindings; /* event.bindings, while they may change */
    bool out_of_scope;        /* it belongs to another scope */
    bool probed;
};

struct resolver;

/*
 * Fills in `named`, with a binding for each core type; one that is absent needs a cause. Fails
 * only on bad input. `suggestion` holds the nearest of the group's own names.
 */
typedef bool event_resolver(const struct resolver *resolver, const struct group_event *wanted,
                            struct suggestion *suggestion, struct named_event *named,
                            struct error *error);

/* Where events come from. */
struct resolver {
    struct arena *arena; /* for all that is bound */
    const struct machine *machine;
    const bool *type_is_measured; /* by core type */
    event_resolver *resolve;
    /* Tries an event that may be used, perhaps more than once. NULL if there is nothing to try. */
    void (*probe)(const struct resolver *resolver, struct named_event *named);
    void *context;
};

/*
 * Settles first() and numbers the events; since_ns is left at 0. Only bad input fails: what
 * cannot be measured is bound as absent.
 */
bool bind_group(const struct resolver *resolver, const struct group *group,
                struct bound_group *bound, struct error *error);

/* Why one of a group's metrics can be measured on none of the CPUs; or PRESENT. */
struct availability bind_availability(const struct resolver *resolver,
                                      const struct bound_group *bound,
                                      const struct bound_metric *metric);

/* Fails if nothing of a group can be measured, or any part of a custom one. */
bool bind_require(const struct resolver *resolver, const struct bound_group *bound,
                  struct error *error);

/* LIKWID's groups open with run time, clock and CPI, which are not what anyone asks them for. */
size_t bind_first_own_metric(const struct bound_group *bound);
