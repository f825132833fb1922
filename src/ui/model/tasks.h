/* The threads that /proc shows, read a slice at a time so that keys never wait for a long list. */
#pragma once

#include "dialog.h"
#include "percore/base/process.h"
#include "percore/base/sysfs.h"

struct proc_task {
    pid_t process, thread;
    char name[sizeof(((struct process_stat *)0)->name)];
    char state; /* 0 until it has been read */
    uint32_t cpu;
    uint64_t cpu_ns, read_ns;
    double share; /* of one CPU since the scan before, in percent; NaN if it was not there */
    const char *affinity; /* NULL until it is asked for */
};

struct task_scan {
    struct arena arena;
    struct name_list unlisted; /* entries of /proc whose threads are still to be listed */
    struct proc_task *tasks;   /* by thread ID, once finished */
    size_t count, read_count;
};

enum task_order {
    TASKS_BY_SHARE,
    TASKS_BY_CPU,
    TASKS_BY_NAME,
    TASKS_BY_ID,
    TASK_ORDER_COUNT,
};

/* Zeroed is empty. */
struct task_list {
    struct task_scan finished, running;
    bool scanning;
    int scan_count;
    uint64_t due_ns;

    bool all; /* not just the workload's */
    enum task_order order;
    char search[DIALOG_TEXT_BYTES];
    pid_t cursor; /* 0 stays at the top */
    int first;
};

/* Reads on until the deadline; true when a scan is finished. Without a tree, all processes. */
bool tasks_scan(struct task_list *list, const struct process_tree *tree, uint64_t deadline_ns);

const char *task_affinity(struct task_list *list, struct proc_task *task);

/* Forgets the threads, and keeps the user's choices. */
void tasks_free(struct task_list *list);
