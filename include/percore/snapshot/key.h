/*
 * A key is whoever or whatever caused some counts, such as a thread or a source of interrupts. Keys
 * come and go by the thousand, so they are no channels. Their counts lie in breakdowns.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/symbols/function.h"

/*
 * To save memory, a small key of a task is folded into the next kind, up to KEY_OTHER. One that
 * stands for a task's part of a function or region goes through KEY_FUNCTION or KEY_REGION first.
 */
enum key_kind {
    KEY_THREAD,
    KEY_PROCESS, /* threads of one process */
    KEY_COMMAND, /* processes of one name in one cgroup */
    KEY_CGROUP,
    KEY_OTHER, /* what could not be attributed */
    KEY_IDLE,
    KEY_IRQ,
    KEY_SOFTIRQ,
    KEY_FUNCTION,      /* in any task */
    KEY_REGION,        /* in any task */
    KEY_WHOLE_COMMAND, /* the Total of a breakdown of regions, which may overlap */
    KEY_RANK,
    KEY_HOST,
    KEY_KIND_COUNT,
};

/* Whose task a key stands for. The workload is the command, the processes of -p or the cgroup. */
enum key_owner {
    OWNER_OTHERS,
    OWNER_WORKLOAD,
    OWNER_PERCORE,
    OWNER_COUNT,
};

/* Why counts stand under KEY_OTHER. */
enum other_cause {
    OTHER_FOLDED,    /* Their keys were too many to keep. */
    OTHER_LOST,      /* The kernel dropped records, or a CPU was coming or going. */
    OTHER_HIDDEN,    /* The task is in another pid namespace, or /proc hides it. */
    OTHER_UNSEEN,    /* The task was not met by a sample or by a read of /proc. */
    OTHER_THROTTLED, /* The kernel paused sampling, as samples came too fast. */
    OTHER_MODE,      /* The code ran in a mode that is not sampled, such as the kernel's. */
    OTHER_CAUSE_COUNT,
};

#define KEY_LANE_LIMIT 4096

/* A field that the kind does not have is 0 or "". Names may hold any bytes but NUL. */
struct key {
    enum key_kind kind;
    enum key_owner owner;
    enum other_cause cause;
    int32_t tid, pid; /* in percore's pid namespace */
    /* These are unique in a run, and tell apart tasks that got the same id one after another. */
    uint32_t thread_serial, process_serial;
    const char *name;    /* of the thread, the source of interrupts or the host */
    const char *command; /* the name of the process; never its command line */
    const char *cgroup;  /* a path from the root of the hierarchy; "" if it is not known */
    const struct function *function; /* only in a breakdown of functions; else NULL */
    const char *region;              /* only in a breakdown of regions; else NULL */
    uint32_t lane; /* There, threads that lived at the same time have different lanes. */
    uint32_t rank;
};

struct key key_other(enum key_owner owner, enum other_cause cause);
struct key key_idle(void);
struct key key_whole_command(void);
struct key key_of_region(const char *region);
struct key key_of_function(enum key_owner owner, const struct function *function);

/* Returns the key that a task's key is folded into next. Any other becomes KEY_OTHER. */
struct key key_folded(const struct key *key);

/*
 * Whether two keys stand for the same thing. A thread or process stays the same when its name
 * changes, but has another key in each cgroup that it was in.
 */
bool key_equal(const struct key *a, const struct key *b);

/* Returns the length of all its names. */
size_t key_name_bytes(const struct key *key);

/* The hash differs from run to run. */
uint32_t key_hash(const struct key *key);

/* What is known of keys besides the counts of channels. Recordings store these numbers. */
enum key_quantity {
    KEY_TIME_NS, /* on the CPU; for KEY_IDLE, the time for which the CPU idled */
    KEY_WAIT_NS, /* runnable, but waiting for the CPU */
    KEY_SWITCHES,
    KEY_PREEMPTIONS,
    KEY_FAULTS,
    KEY_USER_NS,
    KEY_SYSTEM_NS,

    KEY_INTERRUPTS,
    KEY_INTERRUPT_NS,

    KEY_POLLED_NS, /* the wall time between the reads of a cgroup's files */
    KEY_PERIODS,   /* of its CPU quota, in which it had work */
    KEY_THROTTLED_PERIODS,
    KEY_PERIOD_NS, /* the length of those periods together */
    KEY_QUOTA_NS,  /* the CPU time that it was allowed in them */
    KEY_PRESSURE_CPU_NS,
    KEY_PRESSURE_MEMORY_NS,
    KEY_PRESSURE_IO_NS,
    KEY_CALLS, /* of a region */
    KEY_ELAPSED_NS,
    KEY_UNBEGUN_ENDS,
    KEY_OPEN_CALLS, /* those that their threads, or the run, ended in */
    KEY_END_MS,     /* for LIKWID's tables: the calls, times the moment at which the last ended */
    KEY_QUANTITY_COUNT,

    KEY_FIRST_CHANNEL = 64, /* This plus an index into schema.channels is that channel's count. */
};

/* The names in JSON. */
extern const char *const key_kind_names[KEY_KIND_COUNT];

/* The name of each quantity in formulas. Where a source has the same quantity, so is the name. */
struct key_quantity_label {
    const char *name, *unit;
    double scale;
};

extern const struct key_quantity_label key_quantity_labels[KEY_QUANTITY_COUNT];
