/* Reads the threads that /proc lists. The work is done in slices, so that keys need not wait. */
#pragma once

#include "dialog.h"
#include "percore/base/process.h"
#include "percore/base/sysfs.h"

struct proc_task {
    pid_t process, thread;
    char name[sizeof(((struct process_stat *)0)->name)];
    char state; /* as in /proc/PID/stat; 0 if the thread could not be read */
    uint32_t cpu;
    uint64_t cpu_ns, read_ns;
    double share;         /* percent of one CPU since the previous scan; NaN for a new thread */
    const char *affinity; /* NULL until task_affinity has read it */
};

struct task_scan {
    struct arena arena;
    struct name_list unlisted; /* entries of /proc whose threads are still to be listed */
    struct proc_task *tasks;   /* sorted by thread ID once the scan is finished */
    size_t count, read_count;
};

enum task_order {
    TASKS_BY_SHARE,
    TASKS_BY_CPU,
    TASKS_BY_NAME,
    TASKS_BY_ID,
    TASK_ORDER_COUNT,
};

/* A zeroed list is empty. */
struct task_list {
    struct task_scan finished, running;
    int scan_count;
    uint64_t due_ns; /* the clock time of the next scan */

    bool all; /* lists the threads of all processes, and not only the workload's */
    enum task_order order;
    char search[DIALOG_TEXT_BYTES];
    int first; /* the first line in sight */
};

/* Goes on with a scan until the deadline, and returns true when the scan is finished. Without a
 * tree, it scans all processes. */
bool tasks_scan(struct task_list *list, const struct process_tree *tree, uint64_t deadline_ns);

/* Returns the CPUs on which a thread may run, or "" if the thread has ended. */
const char *task_affinity(struct task_list *list, struct proc_task *task);

/* Forgets the threads, but keeps the order, the search and `all`. */
void tasks_free(struct task_list *list);
