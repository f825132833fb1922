/* The threads that live or have just ended, by id. Records keep it up to date. It reads no file. */
#pragma once

#include "percore/source/source.h"
#include "record.h"

/* The end of an interval does not fall on the same record for all that is counted. */
enum interval {
    THIS_INTERVAL,
    NEXT_INTERVAL,
    INTERVAL_COUNT,
};

struct thread_group {
    int32_t pid;
    uint32_t serial;
    size_t thread_count;
    char name[TASK_NAME_BYTES];
};

/* What the kernel's totals in /proc would be if all that was charged to a thread were all. */
struct task_totals {
    uint64_t counts[KEY_SYSTEM_NS + 1]; /* by enum key_quantity */
    uint32_t known;                     /* A bit tells that its count has a known start. */
    uint64_t unpolled_ns;               /* the time that was charged since /proc was read */

    /* The kernel's time and switches when both were last read, and their ratio before that */
    uint64_t rated_ns, rated_switches;
    double switches_per_ns; /* 0 if it is not known */
};

/* What is kept of a task for one perf group. It is the first member of a larger struct. */
struct task_note {
    struct task_note *next;
    uint32_t group_serial;
};

/* A thread. Each CPU also has tasks outside the table that stand for `idle` and `other`. */
struct task {
    enum key_kind kind;
    enum key_owner owner;
    enum other_cause cause;
    int32_t tid;
    uint32_t serial;
    struct thread_group *process;
    char name[TASK_NAME_BYTES];
    uint32_t named_after; /* task_table.losses when it was named; 0 if it has no name */
    char *cgroup;         /* or NULL */
    uint64_t cgroup_id, cgroup_read_ns;
    uint64_t time_since_cgroup_ns; /* the CPU time since that read */
    bool has_moved;                /* `cgroup_id` has changed since the cgroup was read. */
    bool was_counted;              /* The counters of --cgroup have sampled it since then. */

    bool has_ended, has_forked;
    bool is_kept;         /* Something points to it, so the next sweep must leave it. */
    uint64_t seen_ns;     /* the time of its latest record */
    uint64_t runnable_ns; /* since when it has waited for a CPU; 0 if that is not known */
    uint32_t runnable_cpu;
    int32_t counted_with; /* the thread whose perf groups it has inherited */
    struct task_totals totals;
    struct charge *charges[INTERVAL_COUNT];
    struct task_note *notes;
    struct task *next; /* in its bucket, or among those that lost their id */
};

struct task_table {
    struct task **buckets;
    size_t bucket_count, count, ended_count;
    struct task *replaced; /* Their ids have been reused. */
    uint64_t end_count;    /* since the start */
    uint32_t last_serial;
    uint32_t losses; /* It starts at 1, and grows whenever records are lost. */
};

#define TASK_TABLE_EACH(task, table)                                                       \
    for (size_t task##_bucket = 0; task##_bucket < (table)->bucket_count; task##_bucket++) \
        for (struct task * (task) = (table)->buckets[task##_bucket]; (task); (task) = (task)->next)

void task_table_init(struct task_table *table);
void task_table_free(struct task_table *table);

/* Returns NULL if the table has no such thread. */
struct task *task_table_find(const struct task_table *table, int32_t tid);

/* Adds the thread if it is new. It then has no name. */
struct task *task_table_get(struct task_table *table, struct task_id id);

struct task *task_table_fork(struct task_table *table, struct task *parent, struct task_id child);

/* Returns the thread that has called exec. `running` is what ran on the record's CPU, or NULL. */
struct task *task_table_exec(struct task_table *table, struct task *running, struct task_id id);

void task_table_end(struct task_table *table, struct task *task);

/* Frees the ended threads that are not kept, and have been silent for long enough. */
void task_table_sweep(struct task_table *table, uint64_t now_ns);

/* Returns NULL if the task has no note for the group. */
struct task_note *task_find_note(const struct task *task, uint32_t group_serial);
/* Adds a zeroed one in that case. */
struct task_note *task_note(struct task *task, uint32_t group_serial, size_t bytes);
void task_free_notes(struct task *task);

void task_set_name(const struct task_table *table, struct task *task, const char *name);
void task_set_cgroup(struct task *task, const char *path);

/* The key's names last until the task changes. A thread that has no name is `other`. */
struct key task_key(const struct task *task);
