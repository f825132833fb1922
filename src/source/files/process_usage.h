/* One look at what a process and its descendants have used so far. */
#pragma once

#include "percore/base/process.h"

enum usage {
    USAGE_TIME_NS,
    USAGE_USER_NS,
    USAGE_SYSTEM_NS,
    USAGE_FAULTS,
    USAGE_SWITCHES,
    USAGE_COUNT
};

struct process_usage {
    bool with_switches; /* they cost two files for each thread */
    bool found, has_ended;
    uint64_t totals[USAGE_COUNT];
    uint64_t process_id_sum;
    uint64_t earlier_child_id_sum; /* see process_each_in_tree */

    /* /proc has no context switches of threads and children that have ended. These tell of such. */
    uint64_t ended_least_ns, ended_most_ns; /* the CPU time of the threads lies between these */
    uint64_t reaped_faults;
    bool lacks_switches;

    /* Of processes that ignore SIGCHLD, whose children leave nothing behind. */
    uint64_t autoreap_faults;
    uint64_t newest_pid; /* of the whole machine, if there is such a process */
};

/* Does not allocate. */
struct process_usage process_usage_read(const struct process_tree *tree, bool with_switches);
