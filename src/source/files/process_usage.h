/* Sums what a process and its descendants have used so far. */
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
    bool with_switches; /* Counting context switches costs two files for each thread. */
    bool found, has_ended;
    uint64_t totals[USAGE_COUNT];
    uint64_t process_id_sum;       /* It changes when a process starts or ends. */
    uint64_t earlier_child_id_sum; /* see process_each_in_tree */

    /* /proc lacks the context switches of ended threads and children. These fields reveal them. */
    uint64_t ended_least_ns, ended_most_ns; /* bounds for the CPU time of ended threads */
    uint64_t reaped_faults;
    bool lacks_switches;

    /* The faults of processes that ignore SIGCHLD, whose children's usage is lost when they end. */
    uint64_t autoreap_faults;
    uint64_t newest_pid; /* the machine's newest PID; 0 unless a process ignores SIGCHLD */
};

/* It does not allocate, so the sampler may call it. */
struct process_usage process_usage_read(const struct process_tree *tree, bool with_switches);
