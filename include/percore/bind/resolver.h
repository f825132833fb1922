/* The interface through which the binder looks up events, on a live machine or in a file. */
#pragma once

#include "percore/base/text.h"
#include "percore/snapshot/schema.h"

/* An event whose name has been resolved. Its bindings are final once it has been probed. */
struct named_event {
    struct bound_event event;
    struct binding *bindings; /* the same array as event.bindings, but writable */
    bool out_of_scope;        /* It has no meaning in the run's scope. */
    bool withheld; /* It is measured but absent here, so no plain number may stand in for it. */
    bool probed;
};

struct resolver;

/*
 * Fills in `named`, with a binding for each core type. An absent binding needs a cause. Only bad
 * input is a failure. `suggestion` holds the nearest of the group's own names.
 */
typedef bool event_resolver(const struct resolver *resolver, const struct group_event *wanted,
                            struct suggestion *suggestion, struct named_event *named,
                            struct error *error);

struct resolver {
    struct arena *arena; /* holds the bound groups */
    const struct machine *machine;
    const bool *type_is_measured; /* by core type */
    event_resolver *resolve;
    /* Optional. Tests whether an event can be measured. It may be called twice for one event. */
    void (*probe)(const struct resolver *resolver, struct named_event *named);
    void *context;
};
