/* Follows the threads of one process through /proc, and reads only those that have run. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "gain.h"
#include "percore/source/source.h"

/* What the reads of all processes share. */
struct scan {
    const struct target *target;
    uint32_t quantities; /* the OF_QUANTITY bits of what is read of each thread */
    uint32_t last_serial;

    /* These are for one round of reads. */
    uint64_t now_ns;
    bool has_new_tasks; /* Tasks were created since the last round, and some may have ended. */
    struct arena arena; /* It holds the gains and their names. */
    struct gain *gains;
    size_t gain_count;
    /* If this is there and not 0, the rest of the reads are left to the next round. */
    const atomic_uint *waiting_ends;
};

struct thread {
    pid_t tid;
    uint32_t serial, cpu;
    bool is_read, has_run, has_ended; /* `has_run` tells of the last read. */
    bool is_runnable;
    uint64_t start_ticks;
    struct usage usage;
    char name[sizeof(((struct process_stat *)0)->name)];
    char *cgroup; /* NULL until it is first needed */
    uint64_t cgroup_due_ns;
};

struct process {
    pid_t pid, parent;
    uint32_t serial;
    clockid_t clock;
    uint64_t clock_ns;    /* If its CPU clock still shows this, nothing else need be read. */
    uint64_t start_ticks; /* as in struct process_stat */
    bool is_identified;   /* `parent` and `start_ticks` are known. */
    bool is_in_tree;      /* It is the command, a process of -p or a descendant of those. */
    bool is_counting;     /* Its totals are known, or it is so new that they start at 0. */
    bool has_ended;
    uint64_t found_ns, updated_ns; /* `now_ns` of its first round, and of its last */
    struct thread *threads;        /* in the order of `tid` */
    size_t thread_count;

    struct usage own;      /* its usage as far as gains, or the start of counting, explain it */
    struct usage reaped;   /* the usage of the children that it has waited for */
    struct usage settled;  /* the part of that which has been explained */
    uint64_t switch_count; /* in the last round in which it ran */
};

static inline bool scan_must_stop(const struct scan *scan)
{
    return scan->waiting_ends && *scan->waiting_ends;
}

/* Returns false if the process has gone. */
bool process_init(struct process *process, struct scan *scan, pid_t pid);
void process_free(struct process *process);

/* Reads the parent and the start. Returns false if /proc hides them, or cannot be read now. */
bool process_identify(struct process *process);

/* Takes the present totals as those from which it is counted. */
void process_start_counting(struct process *process, struct scan *scan);

/* Adds what it has used since the last call to the scan's gains, or sets `has_ended`. */
void process_update(struct process *process, struct scan *scan);

/* Whether any process has its id now. This takes one quick system call. */
bool process_id_exists(const struct process *process);

/* Returns a gain of nothing for its only thread, or else for the process as a whole. */
struct gain process_empty_gain(const struct process *process, struct scan *scan);

/* These serve arrays in the order of `pid`. They return NULL if there is no such process. */
int process_compare_pids(const void *left, const void *right);
struct process *process_find(struct process *processes, size_t count, pid_t pid);
struct process *process_parent(struct process *processes, size_t count,
                               const struct process *child);
