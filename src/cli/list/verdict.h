/* Foretells what `percore stat -g GROUP` would do, for `percore list groups`. */
#pragma once

#include "listing.h"

/* The planners that stat would use. */
struct planners {
    struct planner *system;
    struct planner *command; /* Set if we may count a command, but not whole CPUs. */
};

struct verdict {
    const char *word;  /* "yes", "partly", "task" (only for a command) or "no" */
    const char *cause; /* NULL for "yes" */
};

struct planners planners_new(const struct listing *listing);
void planners_free(const struct planners *planners);

/* `bound` comes from the planner for the system. */
struct verdict verdict_on(const struct listing *listing, const struct planners *planners,
                          const struct bound_group *bound);
