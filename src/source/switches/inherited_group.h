/*
 * One perf group on one CPU, with the copies that a thread's descendants have inherited.
 * It divides the group's sum into the threads' shares.
 */
#pragma once

#include "percore/source/perf/tap.h"
#include "rings.h"

/* The ring into which the copies of one member write their counts as their threads end. */
struct report_ring {
    struct mmap_ring ring;
    /* The reports before this position had been written by this time. */
    uint64_t seen_head, seen_ns;
};

struct inherited_group {
    const struct perf_tap *tap;
    uint32_t serial, cpu;
    size_t *places;      /* by member, in the CPU's charges */
    uint64_t *charged;   /* to all shares: by member, then the running time */
    struct share **open; /* those that ran since they were last known in full */
    size_t open_count;
    uint64_t running_ns; /* of the held sum, at the last end of an interval */
    bool has_unowned;    /* Some of what has not been charged belongs to no open share. */

    int sampler_fd;
    uint64_t sampler_id;
    bool samples_switches;       /* rather than a timer's ticks */
    int reporter_fd;             /* an added member whose reports have the whole group; or -1 */
    struct report_ring *reports; /* for that one, or else by member */
    size_t report_ring_count;
};

/* Notes that a thread ran on the group's CPU. */
void inherited_add_time(struct inherited_group *group, struct task *task, uint64_t time_ns);

/* Charges a thread up to its own totals. */
void inherited_take_sample(struct inherited_group *group, struct accounting *accounting,
                           struct task *task, const struct perf_values *own);

/* Takes the reports of the threads whose exit records have been followed, until a time. */
void inherited_take_reports(struct inherited_group *group, struct accounting *accounting,
                            uint64_t until_ns);

/* Closes the shares that are known in full, or never will be. */
void inherited_close_shares(struct inherited_group *group, struct accounting *accounting);

/* Charges what the held sum has beyond the shares, if its owner is sure or can never be learnt. */
void inherited_charge_rest(struct inherited_group *group, struct accounting *accounting,
                           bool is_last);

void inherited_keep_tasks(const struct inherited_group *group);
