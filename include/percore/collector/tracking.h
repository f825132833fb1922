/*
 * Runs the trackers on a thread of their own. At a sample, the sampler tells that thread to end the
 * interval of each breakdown, which then goes into the log.
 */
#pragma once

#include "percore/collector/plan.h"
#include "percore/snapshot/breakdown_log.h"

enum interval_ending {
    END_IF_DUE, /* A breakdown's period must be over, and the thread be free. */
    END_FIRST,  /* The run starts, and must not wait for the trackers. */
    END_NOW,    /* A group starts or ends, so each interval must end. */
    END_LAST,   /* The run ends, so the log must also be complete afterwards. */
};

/* The target must outlive the result. Nothing is opened until there is a plan. */
struct tracking *tracking_new(const struct target *target, struct breakdown_log *log);
void tracking_free(struct tracking *tracking);

/* Opens the trackers that a plan needs, and tells the others of it. The sampler must be waiting. */
void tracking_follow_plan(struct tracking *tracking, const struct plan *plan);

void tracking_set_affinity(struct tracking *tracking, const struct cpuset *cpus);

/* Returns whether any tracker of a kind is open. If not, the error may have a reason. */
bool tracking_has(struct tracking *tracking, enum breakdown_kind kind, struct error *error);

/* Returns whether the breakdowns that end at a sample are still missing from the log. */
bool tracking_is_behind(struct tracking *tracking);

/* Changes the level of a kind. Its trackers learn of that with the next plan. */
void tracking_set_level(struct tracking *tracking, enum breakdown_kind kind,
                        enum tracking_level level);

/* Whether anything is tracked. Only the sampler, or whoever holds it, may ask. */
bool tracking_is_on(const struct tracking *tracking);

/* The sampler tells of CPUs that went or came, whose events have then stopped. */
void tracking_note_hotplug(struct tracking *tracking, const struct cpuset *cpus);

/* Returns the time for a sample. Until tracking_sample, the trackers leave later records alone. */
uint64_t tracking_begin_sample(struct tracking *tracking);

/*
 * The sampler calls this after it has read the sources at `clock_ns`. It adds the channels that
 * come from the breakdown of tasks to `totals`. A regular sample waits for those at most half
 * of its `interval_ns`, and otherwise leaves them to the next. It does not allocate.
 */
void tracking_sample(struct tracking *tracking, struct snapshot *totals, uint64_t clock_ns,
                     enum interval_ending ending, uint64_t interval_ns);
