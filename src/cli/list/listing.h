/* Holds what the topics of `percore list` work from. */
#pragma once

#include "percore/collector/planner.h"

struct listing {
    struct arena *arena;
    const struct machine *machine;
    struct catalog *catalog;
    const char *text; /* the operands after the topic, joined by spaces */
    bool as_json;
    uint32_t level; /* of --level, or 0 */
};

/* All that runs on the machine. */
extern const struct target listing_target;

/* Returns a new planner for that, on the CPUs that stat measures by default. */
struct planner *listing_planner(const struct listing *listing);
