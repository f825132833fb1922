/* Processes and threads as /proc shows them. Nothing here allocates, so the sampler may call it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* From /proc/PID/stat or a thread's. Times are in clock ticks. */
struct process_stat {
    char name[64]; /* any bytes: see text_printable */
    char state;
    uint64_t faults, user_ticks, system_ticks;
    uint64_t reaped_faults, reaped_user_ticks, reaped_system_ticks; /* of waited-for children */
    uint32_t thread_count, last_cpu;
    bool ignores_children; /* it ignores SIGCHLD, so they vanish when they end */
};

/* With thread 0, the whole process. */
bool process_read_stat(pid_t process, pid_t thread, struct process_stat *stat);

/* From a stat file that is open. It fails with ESRCH once the task has been reaped. */
bool process_reread_stat(int fd, struct process_stat *stat);

typedef void thread_visitor(pid_t process, pid_t thread, void *context);

/* Visits each thread, with `descendants` those of its children too. False if `process` is gone. */
bool process_each_thread(pid_t process, bool descendants, thread_visitor *visit, void *context);

struct pid_list {
    pid_t *pids;
    size_t count;
};

bool pid_list_has(const struct pid_list *list, pid_t pid);

/* A process and its descendants, less the strangers and theirs. */
struct process_tree {
    pid_t root;
    bool without_root; /* it only holds the others together, and reaps them */
    struct pid_list earlier_children;
    struct pid_list more_roots;
};

/* Returns the sum of the ids of the roots and strangers that it met, which changes when one is
   reaped. */
uint64_t process_each_in_tree(const struct process_tree *tree, thread_visitor *visit,
                              void *context);
