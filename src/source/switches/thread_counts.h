/*
 * Charges the counts of perf groups that the workload's threads inherit, in the task scope. A read
 * gives only the sum over a thread and its descendants. A thread's own share is known from its
 * report as it ends, from a sample, or because no other can have caused the rest of the sum.
 */
#pragma once

#include "percore/source/tracker.h"
#include "rings.h"

struct thread_counts {
    struct inherited_group **groups; /* ordered by CPU and first thread */
    size_t group_count;
    struct inherited_group **reporting; /* those whose threads report as they end */
    size_t reporting_count;
    int unclone_fd; /* or -1 */
    bool has_samplers;
    uint64_t charged_ns; /* the CPU time of this interval's flushes so far */
    uint64_t ends_seen;  /* task_table.end_count at the last end of an interval */
};

/* Charges the rest of the groups that are not in the list, and lets go of them. */
void thread_counts_leave(struct thread_counts *counts, struct accounting *accounting,
                         const struct perf_tap_list *staying);

/* Follows the groups of a plan. Nothing may have been charged yet. */
void thread_counts_add(struct thread_counts *counts, struct accounting *accounting,
                       const struct rings *rings, const struct tracker_context *context);

void thread_counts_free(struct thread_counts *counts);

/* Ends the sampling for good, since threads that exist cannot be given a sampler again. */
void thread_counts_stop_sampling(struct thread_counts *counts);

void thread_counts_follow_sample(const struct thread_counts *counts, struct accounting *accounting,
                                 uint32_t cpu, struct task *task, const struct record *record);

/* Takes the reports of the threads that have ended. */
void thread_counts_collect(const struct thread_counts *counts, struct accounting *accounting,
                           uint64_t until_ns);

/*
 * Learns from the charges who ran. Call it once before each flush. `end` is NULL within an
 * interval. If the time has been polled, that of threads which ended meanwhile goes to `other`.
 */
void thread_counts_settle(struct thread_counts *counts, struct accounting *accounting,
                          const struct interval_end *end, bool is_polled);

/* Keeps the tasks that the groups point to from the next sweep. */
void thread_counts_keep_tasks(const struct thread_counts *counts);
