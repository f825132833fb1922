/* Scales what a multiplexed event counted while it ran to the whole interval between two reads. */
#pragma once

#include "scaling.h"

/* What an event counted while it ran, and what each basis counted meanwhile. */
struct raw_count {
    uint64_t count, running_ns;
    uint64_t basis_counts[SCALING_COUNT];
};

struct estimate {
    struct raw_count now;    /* of this interval */
    struct raw_count recent; /* of the latest unbroken series of intervals in which it ran */
    bool was_filled_in;      /* It ran too little in the interval before. */
    uint64_t enabled_ns;

    bool known; /* After estimate_finish, `count` holds a count for the whole interval. */
    double count;
};

/* Returns an event's gain and resets its `now`. Events must be finished in the order of index. */
struct reading estimate_finish(struct estimate *estimates, const struct scaled_event *events,
                               size_t index);
