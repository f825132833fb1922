/* Processes and threads as /proc shows them. Nothing here allocates, so the sampler may call it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Fields of the stat file of a process or thread. Times are in clock ticks. */
struct process_stat {
    char name[64]; /* any bytes; print it through text_printable */
    char state;
    pid_t parent;
    uint64_t start_ticks; /* since boot; it tells apart tasks that had the same id */
    uint64_t faults, user_ticks, system_ticks;
    uint64_t reaped_faults, reaped_user_ticks, reaped_system_ticks; /* of waited-for children */
    uint32_t thread_count, last_cpu;
    bool is_ending;        /* It has begun to exit. */
    bool ignores_children; /* It ignores SIGCHLD, so its children are never waited for. */
};

/* Reads the stat file of a thread or, if `thread` is 0, that of the whole process. */
bool process_read_stat(pid_t process, pid_t thread, struct process_stat *stat);

/* Reads an open stat file again. It fails with ESRCH once the task has been reaped. */
bool process_reread_stat(int fd, struct process_stat *stat);

/* The totals in a thread's schedstat file. */
struct thread_schedstat {
    uint64_t time_ns, wait_ns;
    uint64_t turns; /* how often it got a CPU */
};

struct thread_schedstat process_parse_schedstat(const char *text);

struct thread_switches {
    uint64_t all, preemptions;
};

/* The counts end a status file, after a list of groups of any length. Fails if they are cut off. */
bool process_parse_switches(const char *status, struct thread_switches *switches);

/* Tells whether /proc is of our pid namespace. If not, its ids mean other processes here. */
bool process_ids_are_ours(void);

/* Tells whether there are tasks outside percore's pid namespace. */
bool process_namespace_hides_tasks(void);

/* Tells whether /proc hides some tasks, as it does with hidepid and in a pid namespace. */
bool process_list_is_partial(void);

typedef void thread_visitor(pid_t process, pid_t thread, void *context);

/* Visits the threads of a process, and if asked of its descendants. Fails if it has gone. */
bool process_each_thread(pid_t process, bool descendants, thread_visitor *visit, void *context);

struct pid_list {
    pid_t *pids;
    size_t count;
};

bool pid_list_has(const struct pid_list *list, pid_t pid);

/* A process and its descendants, without the earlier children and their descendants. */
struct process_tree {
    pid_t root;
    bool without_root;                /* The root is percore, which only reaps the others. */
    struct pid_list earlier_children; /* They are not measured, and nor is the pinner. */
    struct pid_list more_roots;       /* the further processes of -p */
};

/*
 * Visits each thread of the tree. Returns the sum of the PIDs of the roots and earlier children
 * that it met, so a change of the sum shows that one of them has been reaped.
 */
uint64_t process_each_in_tree(const struct process_tree *tree, thread_visitor *visit,
                              void *context);
