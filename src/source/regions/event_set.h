/* Chooses and packs the events that threads with markers count. */
#pragma once

#include "percore/marker/layout.h"
#include "percore/source/tracker.h"

/* These stand in the place of a core type. */
#define SOFTWARE_GROUP UINT32_MAX
#define UNCORE_GROUP (UINT32_MAX - 1)
#define NO_CHANNEL UINT32_MAX

/* What the library is told to count, and what percore needs to read its values. */
struct event_set {
    struct marker_set shared;
    uint32_t types[MARKER_GROUP_LIMIT];    /* by group: the core type that it runs on */
    uint32_t channels[MARKER_VALUE_LIMIT]; /* by value; NO_CHANNEL for a helper or a time */
};

struct event_choice {
    const struct bound_group *groups;
    size_t group_count;
    bool with_uncore;
    bool may_pin; /* The set may keep percore's own groups off the counters. */
};

/* Tells, for each channel of the schema, whether a set would have it. */
const bool *event_set_channels(struct arena *arena, const struct tracker_context *context,
                               struct event_choice choice);
/* Events beyond `value_room` are left out. The result is to be passed to free(). */
struct event_set *event_set_new(const struct tracker_context *context, struct event_choice choice,
                                uint32_t value_room);
