/* The processes that /proc shows. It finds the new ones, and settles the accounts of ended ones. */
#pragma once

#include "reaping.h"

enum extent {
    ONLY_THE_TREE, /* the workload's processes, and percore, which reaps them */
    ALL_PROCESSES,
    EXTENT_COUNT,
};

/* What /proc/loadavg said when an extent was last listed. */
struct census {
    uint64_t last_pid, task_count;
    uint64_t listed_ns; /* 0 if it never was */
    uint64_t listed_ticks;
};

struct process_table {
    struct scan scan;
    bool doubts_loadavg;             /* lxcfs may make that file up. */
    bool spares_new_tasks;           /* The command and new processes are left to the next round. */
    const atomic_uint *waiting_ends; /* as in struct tracker_context */

    /* The rest starts zeroed. */
    struct process *processes; /* in the order of `pid` */
    size_t count;
    struct census censuses[EXTENT_COUNT];
    uint64_t first_ticks;                     /* the time since boot of the first listing */
    struct usage unclaimed[UNCLAIMED_ROUNDS]; /* as in struct reaping */
};

void process_table_free(struct process_table *table);

/* Reads one round. Its gains are in `table->scan` until the next. An extent's first has none. */
void process_table_update(struct process_table *table, enum extent extent);
