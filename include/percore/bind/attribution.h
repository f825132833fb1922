/* Says what a key has of each event and metric of a group. */
#pragma once

#include "percore/snapshot/key.h"

#define NOT_IN_GROUP SIZE_MAX

/* What a key has of an event. A metric has the last of these that one of its events has. */
enum attribution {
    ATTRIBUTION_OWN,       /* The breakdown has each key's count. */
    ATTRIBUTION_CGROUP,    /* A key has the value of its cgroup. */
    ATTRIBUTION_UNTRACKED, /* Keys cause it, but the breakdown lacks it. */
    ATTRIBUTION_NONE,      /* It belongs to a CPU, a package or the like, or is not measured. */
};

struct key_row {
    enum attribution attribution;
    size_t of_cpus; /* the event or metric of the CPUs' group that has its Total, or NOT_IN_GROUP */
};

struct key_event {
    struct key_row row;
    enum key_quantity quantity; /* KEY_QUANTITY_COUNT if it is the sum of its binding's channels */
    double scale;               /* of the quantity */
    bool is_zero_in_idle;
};
