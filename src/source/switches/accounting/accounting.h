/* Holds who runs on each CPU, and what each task has been charged there so far. */
#pragma once

#include "percore/snapshot/breakdown_sum.h"
#include "task_table.h"

/* A timer's interrupt is dear in a virtual machine. The rate is a prime, to stay out of step. */
#define STORM_TICK_NS (NS_PER_S / 149)

enum {
    TASK_QUANTITY_COUNT = KEY_SYSTEM_NS + 1,
    MOST_TICKS = 512,
};

/* How percore learns who runs on a CPU. */
enum cpu_mode {
    CPU_UNWATCHED,
    CPU_EXACT,          /* from switch records */
    CPU_SWITCH_SAMPLES, /* from a sample at each switch, which costs other CPUs nothing */
    CPU_SAMPLED,        /* from a timer, in a storm */
    CPU_POLLED,         /* from /proc, in a storm without rights to whole CPUs */
};

/* What a task did on one CPU in one interval. */
struct charge {
    struct charge *next; /* of the same task */
    uint32_t cpu;
    uint32_t wakeups; /* how often it came to the CPU after a wait that the records do not show */
    bool lacks_exit;  /* The process went on to free its memory, unseen. */
    struct key_count counts[]; /* each quantity, then each of the CPU's `channels` */
};

/* A perf channel that is counted on a CPU. */
struct cpu_channel {
    uint32_t counter;
    bool covers_all; /* It counts whenever a task in the scope runs. */
    bool adds_up;    /* What no task gets goes to `other`. Under multiplexing it is left out. */
};

struct cpu_account {
    uint32_t number;
    enum cpu_mode mode, next_mode;
    uint64_t change_ns;      /* when `next_mode` begins */
    uint64_t exact_since_ns; /* No switch record has been missed since then. */
    bool is_online;
    bool is_incomplete[INTERVAL_COUNT];
    bool was_polled; /* for some of this interval */

    struct task *running;     /* NULL if it is not known */
    uint64_t since_ns;        /* Its time has been charged until then. */
    uint64_t arrived_ns;      /* when it came, if a switch record told */
    struct task *dying;       /* the last one that began to exit here, or NULL */
    struct task *first_guess; /* who runs when the workload's records begin, says /proc */
    uint64_t idle_charged_ns; /* of the total in /proc/stat, where tasks are hidden */
    struct task idle, others[OWNER_WORKLOAD + 1][OTHER_CAUSE_COUNT];

    struct task **ticks; /* whom the timer has met in this interval; room for MOST_TICKS */
    size_t tick_count;
    uint64_t switch_count;     /* since the start */
    uint64_t first_sample_ns;  /* of the switch that is under way, or 0 */
    uint64_t preempted_ns;     /* the time of the last switch record, if that was a preemption */
    uint64_t sampling_cost_ns; /* what a switch's samples of counters usually take */

    struct cpu_channel *channels;
    size_t channel_count;
};

struct interval_charges {
    struct arena arena;
    struct task **tasks;
    size_t task_count, charge_count;
};

struct accounting {
    const struct target *target;
    struct task_table tasks;
    struct cpu_account *cpus;
    uint32_t cpu_count;
    uint32_t last_group_serial;
    bool is_cpu_wide;            /* The records tell of all tasks, and not only of the workload. */
    bool hides_tasks;            /* In a pid namespace, id 0 is also every task outside. */
    enum interval interval;      /* to which time is being charged */
    uint64_t start_ns;           /* when the first interval began, or 0 */
    uint64_t all_exact_since_ns; /* as in struct cpu_account, for all CPUs; or UINT64_MAX */
    struct interval_charges charges[INTERVAL_COUNT];
};

void accounting_init(struct accounting *accounting, const struct target *target,
                     uint32_t cpu_count);
void accounting_free(struct accounting *accounting);

/* Forgets what is kept of all tasks for perf groups. */
void accounting_free_notes(struct accounting *accounting);

struct charge *accounting_charge(struct accounting *accounting, enum interval interval,
                                 struct task *task, const struct cpu_account *cpu);

/* Whether the run's counters count for a task, which may be NULL. */
bool accounting_counts(const struct accounting *accounting, const struct task *task);

/* Returns who gets the counts of channels that cannot be attributed. */
struct task *accounting_other(const struct accounting *accounting, struct cpu_account *cpu,
                              enum other_cause cause);

/* Returns where a channel's count lies in the CPU's charges. A new channel must precede all
 * charges. */
size_t accounting_place_channel(struct cpu_account *cpu, uint32_t counter);

/* Adds the charges of this interval to a sum. Those of the next one then take their place. */
void accounting_flush(struct accounting *accounting, struct breakdown_sum *sum);

/* Frees the ended tasks that the accounting no longer needs. */
void accounting_sweep(struct accounting *accounting, uint64_t now_ns);
