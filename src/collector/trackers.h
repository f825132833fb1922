/* The open trackers of a run, and the breakdowns that they are filling. It takes no lock. */
#pragma once

#include "percore/collector/plan.h"
#include "percore/snapshot/breakdown_log.h"
#include "percore/source/tracker.h"

enum {
    TRACKER_TYPE_COUNT = 6,
};

/* The breakdown of one kind that is being filled. */
struct open_breakdown {
    struct breakdown_sum *sum; /* NULL if no tracker of the kind is open */
    bool was_tried, has_started;
    uint64_t from_ns;
    struct error failure; /* why no tracker could be opened, if one has said that */
};

/* Set `levels` and `log`, and zero the rest. */
struct trackers {
    enum tracking_level levels[BREAKDOWN_KIND_COUNT];
    struct breakdown_log *log;
    struct tracker_context context;
    struct arena context_arena;
    struct tracker *open[TRACKER_TYPE_COUNT]; /* NULL for one that is not */
    struct open_breakdown breakdowns[BREAKDOWN_KIND_COUNT];
    bool is_late; /* The run has lasted long enough for findings. */
    /* These are as in struct tracker_context. Any thread may change them. */
    atomic_uint waiting_ends, unfinished;
};

void trackers_close(struct trackers *all);

/* Tells the open trackers of a new plan, opens those that it needs, and closes the rest. */
void trackers_follow_plan(struct trackers *all, const struct target *target,
                          const struct plan *plan);

/* Whether any is open, or may be opened late. */
bool trackers_need_thread(const struct trackers *all);

/* Opens the trackers that only findings need. Their first interval starts between two samples. */
void trackers_start_late(struct trackers *all, uint64_t start_clock_ns);

/*
 * Ends the interval of each kind, and appends it to the log. Unless it `is_forced`, a kind may keep
 * its interval open. Returns the sum of the tasks, which the caller frees, or NULL.
 */
struct breakdown_sum *trackers_end_interval(struct trackers *all, struct interval_end end,
                                            bool is_forced);

/* Copies the latest values of a plan's perf groups to their taps. It accepts NULL. */
void trackers_hold_taps(const struct plan *plan);
