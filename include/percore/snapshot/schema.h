/*
 * A schema says what the numbers in a snapshot mean. From the bottom up:
 *
 *   channel  One quantity that is read, such as a perf event, an MSR or a field of /proc/stat.
 *   reading  A channel's running totals on one CPU, core, package or the like. See snapshot.h.
 *   event    What the user or a group asks for by name. It is bound to a sum of channels.
 *   metric   A formula over events, such as instructions / cycles.
 *   group    Events and metrics that are shown together, as in LIKWID. It is not a perf group.
 *
 * A schema never changes once a snapshot points to it, so threads share it without locks. A new
 * group or CPU makes a new schema, which keeps every reading at its index and only adds more. So
 * any two snapshots of a run can be subtracted.
 */
#pragma once

#include "percore/base/cpuset.h"
#include "percore/base/mpi.h"
#include "percore/group/group.h"
#include "percore/machine/machine.h"

/* Why there is no value. percore never shows 0 for a value that it does not know. */
enum absence {
    PRESENT,
    ABSENT_OFFLINE,     /* The CPU was offline. */
    ABSENT_UNSUPPORTED, /* The CPU, kernel or hypervisor does not have it. */
    ABSENT_DENIED,      /* More rights would give it. */
    ABSENT_NOT_COUNTED, /* It was not read, or got no counter, in the time asked for. */
    ABSENT_UNDEFINED,   /* The formula has no value, as with 0/0. */
    ABSENT_SHARED,      /* Several CPUs share the value, and another column shows it. */
    ABSENCE_COUNT,
};

/* Whether something can be measured at all; if not, why, and what the user can do about it. */
struct availability {
    enum absence absence;
    const char *cause; /* Why it is absent, or is present but likely to give nothing; or NULL. */
    struct remedy remedy;
};

/* Returns the cause followed by the advice, or NULL without a cause. */
const char *availability_text(struct arena *arena, struct availability availability);

/* Chooses which failure to show: `known`, unless only `other` could be fixed by more rights. */
struct availability availability_prefer_denied(struct availability known,
                                               struct availability other);

/* Whose work is counted. */
enum scope {
    SCOPE_SYSTEM,
    SCOPE_TASK,
    SCOPE_CGROUP,
    SCOPE_UNKNOWN, /* Another tool's output does not tell. */
    SCOPE_COUNT,
};

#define IN_SCOPE(scope) (1U << (scope))

/* Which privilege levels are counted, as with perf's :u and :k. */
enum mode {
    MODE_ALL,
    MODE_USER,
    MODE_KERNEL,
    MODE_UNKNOWN,
    MODE_COUNT,
};

/* How the values of several CPUs are combined. */
enum aggregation {
    AGGREGATE_SUM,
    AGGREGATE_MEAN,
    AGGREGATE_MAX,
    AGGREGATE_WEIGHTED, /* A mean, weighted by the next event of the formula. */
    AGGREGATE_NONE,     /* Another tool computed the values, so they cannot be combined. */
};

/* What a column of a table is, as chosen by --by: a set of CPUs or, after BY_ALL, a key. */
enum by {
    BY_CPU,
    BY_CORE,
    BY_CACHE,
    BY_NODE,
    BY_SOCKET,
    BY_TYPE,
    BY_ALL,
    BY_THREAD,
    BY_PROCESS,
    BY_COMMAND,
    BY_CGROUP,
    BY_IRQ,
    BY_FUNCTION,
    BY_REGION,
    BY_RANK,
    BY_HOST,
    BY_COUNT,
};

#define BY_CPUS_COUNT BY_THREAD

/* These columns are made of several files, and not of a breakdown. */
static inline bool by_is_file(enum by by)
{
    return by >= BY_RANK;
}

static inline bool by_is_key(enum by by)
{
    return by >= BY_CPUS_COUNT;
}

/* The names in JSON output. That of PRESENT is "". */
extern const char *const absence_names[ABSENCE_COUNT];
/* What stands in place of an absent value in a narrow cell. */
extern const char *const absence_signs[ABSENCE_COUNT];
extern const char *const scope_names[SCOPE_COUNT];
extern const char *const mode_names[MODE_COUNT];

/* How the kernel's timer tick limits the precision of a CPU time. */
enum ticks {
    TICKS_NONE,
    TICKS_ROUNDED, /* The kernel sums the time exactly, but reports whole ticks. */
    TICKS_SAMPLED, /* The kernel only looks at what the CPU does at each tick. */
};

/* /proc counts time in ticks of USER_HZ, which is 100 on every architecture that we run on. */
#define TICK_NS UINT64_C(10000000)

#define NO_READING UINT32_MAX

/* One measured quantity. It has one reading for each instance of its domain, such as a package. */
struct channel {
    const char *name;
    const char *source; /* How it is read, such as "perf_event". */
    const char *unit;   /* "" for a plain count. */
    double scale;       /* A raw count times this is in `unit`. */
    bool level;         /* It is a gauge, such as a temperature, and not a counter. */
    enum scope scope;
    enum domain domain;
    enum aggregation aggregation;
    enum ticks ticks;
    bool has_blind_spells; /* Time in which it was not enabled is unknown, rather than zero. */
    const uint32_t *reading_of_cpu; /* By CPU: an index into snapshot.readings, or NO_READING. */
};

struct term {
    size_t channel; /* An index into schema.channels. */
    double weight;
};

/* What an event is on one core type, such as the P-cores: a weighted sum of channels, or absent. */
struct binding {
    const struct term *terms;
    size_t term_count;
    enum absence absence;
    const char *cause;    /* As in struct availability. */
    struct remedy remedy; /* A recording of release 0.1 has the advice within the cause. */
};

struct availability binding_availability(const struct binding *binding);

struct bound_event {
    const char *name;    /* As the user or the group gave it. */
    const char *counter; /* Its label in LIKWID's formulas, such as "PMC0"; or "". */
    const char *unit;
    enum scope scope;
    enum domain domain;
    enum aggregation aggregation;
    bool constant; /* Like the TSC's rate, it may be combined with any scope and domain. */
    const struct binding *bindings; /* By core type. */
};

/* The indexes of a bound formula's inputs: `time`, `cpus`, and then the events of its group. */
enum {
    INPUT_TIME,
    INPUT_CPUS,
    INPUT_FIRST_EVENT,
};

struct bound_metric {
    const char *name;
    const struct formula *formula;
    const size_t *events; /* The events in the formula, as indexes into bound_group.events. */
    size_t event_count;
    struct metric_label label;
};

/* A group whose names have been bound to the channels of one schema. */
struct bound_group {
    const struct group *group;
    uint64_t since_ns; /* When counting began. No table of the group may start earlier. */
    const struct bound_event *events;
    size_t event_count;
    size_t shown_event_count; /* The later events are constants that only formulas need. */
    const struct bound_metric *metrics;
    size_t metric_count;
    const char *missing; /* One line on what cannot be measured, with the remedy; or NULL. */
};

/* Returns the binding of a metric's first event that a core type lacks, or NULL if it has all. */
const struct binding *bound_metric_obstacle(const struct bound_group *group,
                                            const struct bound_metric *metric, size_t core_type);

/* There were several runs, but the file does not say how many. */
#define RUN_COUNT_UNKNOWN UINT32_MAX

/* What is special about data that was imported from another tool's output. */
struct origin {
    const char *tool; /* Its name for people, such as "perf stat". */
    bool timeless;    /* The file has no times, so ours only put the snapshots in order. */

    enum by finest;
    bool supports_by[BY_COUNT]; /* A table that is asked for an unsupported one gets `finest`. */
    /* If the file has sockets or the like, each is a made-up CPU, and is named here. Else NULL. */
    const char *const *column_names;
    uint32_t total_cpu; /* A made-up CPU that holds the file's own Totals; or CPU_LIMIT. */

    uint32_t run_count;    /* The values are means of this many runs. */
    double time_spread;    /* The standard error of the elapsed time, as a fraction of it. */
    const double *spreads; /* The same for each channel. */
};

struct schema {
    const struct machine *machine; /* Its host and name are "" if unknown. */
    const struct origin *origin;   /* NULL if percore did the measuring. */
    double start_unix_s;           /* 0 if unknown. */
    char *const *command;          /* The measured command's argv; or NULL. */
    const char *label;
    const struct mpi_rank *rank; /* NULL outside an MPI job */
    enum scope scope;
    enum mode mode;
    const char *target; /* "the command", "process 812", "cgroup /a/b" or "all tasks". */

    struct cpu_list measured; /* In the order of the columns. */
    struct cpuset pinned;     /* Empty if the workload is not pinned. */
    bool on_any_cpu;          /* The task is counted as a whole, not by CPU. Never in recordings. */

    /* By CPU: the index of a reading whose watched_ns grows while it is online and measured. */
    const uint32_t *presence_of_cpu;
    const struct channel *channels;
    size_t channel_count;
    const struct bound_group *groups;
    size_t group_count;
    const struct bound_group *evidence; /* A hidden group that findings are drawn from; or NULL. */
    size_t reading_count;
};

/* These are false only for imported data: without times, or with made-up CPUs. */
bool schema_has_time(const struct schema *schema);
bool schema_has_cpus(const struct schema *schema);

/* Returns, for each core type, whether a measured CPU has it. */
const bool *schema_measured_types(struct arena *arena, const struct schema *schema);

/* Returns an event's first channel, on the first core type that has it; or NULL. */
const struct channel *event_first_channel(const struct schema *schema,
                                          const struct bound_event *event);

/* Whether the first channel of any event of a group passes a test. */
bool schema_shows_channel(const struct schema *schema, bool (*is_sought)(const struct channel *));

/* Finds a group by its name in any letter case. Returns NULL if there is none. */
const struct bound_group *schema_find_group(const struct schema *schema, const char *name);
