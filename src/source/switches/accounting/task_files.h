/* Reads from /proc what records do not tell of a thread. Each read fails if the thread has gone. */
#pragma once

#include "task_table.h"

#define OF_QUANTITY(quantity) (1U << (quantity))

enum {
    KEPT_FILE_COUNT = 256,
};

struct kept_file {
    uint32_t serial; /* of the thread; 0 if the place is free */
    int32_t tid;
    int fd;
};

/* Opening a file takes much longer than reading it, so the last few stay open. */
struct kept_files {
    struct kept_file files[KEPT_FILE_COUNT];
};

void kept_files_close(const struct kept_files *kept);

/* These fill in `totals` by key_quantity. The first reads time and wait; `kept` may be NULL. */
bool task_read_times(const struct task *task, struct kept_files *kept, uint64_t *totals);
bool task_read_switches(const struct task *task, uint64_t *totals);
/* The user and system time are in ticks. */
bool task_read_modes(const struct task *task, uint64_t *totals);

/* Reads only the time. Where the kernel keeps no schedstat, it is rounded down to ticks. */
bool task_read_time(const struct task *task, uint64_t *totals);

/* Reads the name if it is unknown or may be old, and the cgroup if that is due. */
void task_refresh(struct task_table *table, struct task *task, const struct target *target,
                  uint64_t now_ns);

struct task_scan {
    struct task_table *table;
    const struct target *target;
    bool only_workload, wants_modes, wants_cgroups;
    uint64_t now_ns;
};

/* Adds the threads that exist, with their names, owners and totals. It ends those that do not. */
void task_files_scan(const struct task_scan *scan);
