/*
 * A tracker finds out who causes the counts, and fills breakdowns. Trackers run on a thread of
 * their own (collector/tracking.h). Unlike sources they may allocate, within fixed bounds, and may
 * wait for /proc. To add one, declare it here and list it in src/collector/trackers.c.
 */
#pragma once

#include <stdatomic.h>

#include "percore/snapshot/breakdown_log.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/source/source.h"

#define OF_OWNER(owner) (1U << (owner))
#define OF_ALL_OWNERS (OF_OWNER(OWNER_COUNT) - 1)

/* The open perf groups of the CPUs, which perf/tap.h describes. */
struct perf_tap_list {
    const struct perf_tap **items;
    size_t count;
};

/* What is to be tracked under the present plan. The target and the schema last for the run. */
struct tracker_context {
    const struct target *target;
    const struct schema *schema;
    enum tracking_level level; /* of the tracker's kind of breakdown */
    struct cpuset online;
    struct cpuset counted; /* the measured CPUs, and those to which a pinned task may move */
    struct cpuset watched; /* those, and the SMT siblings of pinned ones */
    /* The OF_OWNER bits of those whom no earlier tracker of this kind has taken on. */
    uint32_t untracked_owners;
    struct perf_tap_list taps; /* The list lasts for the call. */
    struct breakdown_sum *sum; /* for `replan`: that of the open interval */
    /*
     * The number of intervals that have ended and wait for the trackers. Long reads must stop for
     * them, since a late read of /proc adds to an interval what came after it. The pointer lasts
     * for the run.
     */
    const atomic_uint *waiting_ends;
    const struct request *const *requests; /* by channel */
    struct error *error;                   /* `open` may say here why it fails. */

    /* These last for the run, and serve a tracker that finishes its breakdowns later. */
    struct breakdown_log *log;
    atomic_uint *unfinished; /* the number of those that have ended, but are not in the log yet */
};

/* The end of one interval of a breakdown. */
struct interval_end {
    uint64_t clock_ns; /* CLOCK_MONOTONIC, just before the sources were read */
    /* The totals that were read then. It is NULL at the start of a tracker that began late. */
    const struct snapshot *snapshot;
    const struct breakdown *tasks;   /* for later kinds: that of this interval, or NULL */
    uint64_t read_ns;                /* CLOCK_MONOTONIC, just after the sources were read */
    const struct cpuset *hotplugged; /* the CPUs that went or came under this plan, or NULL */
    bool is_last;                    /* The run ends. */
};

/* A tracker's state. Each makes this the first member of a struct of its own. */
struct tracker {
    const struct tracker_type *type;
    uint32_t owners; /* the OF_OWNER bits of those whom it has taken on */
    int fd;          /* If not -1, `drain` is called whenever it is readable. */
    /* It may set this at any time. Only the end of a run or a group ends an interval sooner. */
    uint64_t shortest_interval_ns;
    /* This is set for `drain`. Records with a later time may belong to the next interval. */
    uint64_t drain_until_ns;
    /* If `end_interval` leaves this set, the interval goes on. A run may thus have no breakdown. */
    bool has_nothing_yet;
};

/* No two callbacks run at the same time. `drain` and `replan` are optional. */
struct tracker_type {
    enum breakdown_kind kind;
    /* Returns NULL if the tracker cannot work here, or has nothing left to do. */
    struct tracker *(*open)(const struct tracker_type *type, const struct tracker_context *context);
    /* Follows a change of CPUs or groups. It runs on the main thread while the sampler waits. */
    void (*replan)(struct tracker *tracker, const struct tracker_context *context);
    /* Empties ring buffers in the middle of an interval, whose counts go to `sum`. */
    void (*drain)(struct tracker *tracker, struct breakdown_sum *sum);
    /* Adds the rest of an interval. The first call marks the start, and its sum is dropped. */
    void (*end_interval)(struct tracker *tracker, const struct interval_end *end,
                         struct breakdown_sum *sum);
    void (*close)(struct tracker *tracker);
    /* It leaves `sum` empty, and appends to the log itself: the last breakdown before it returns.
     */
    bool finishes_later;
};

extern const struct tracker_type switch_tracker, proc_tracker, cgroup_tracker, irq_tracker,
    profile_tracker, region_tracker;
