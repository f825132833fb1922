/* What the numbers of a snapshot mean. A schema never changes once a snapshot points to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "percore/base/cpuset.h"
#include "percore/group/group.h"
#include "percore/machine/machine.h"

/* Why a value is not there. */
enum absence {
    PRESENT,
    ABSENT_OFFLINE,
    ABSENT_UNSUPPORTED,
    ABSENT_DENIED,
    ABSENT_NOT_COUNTED,
    ABSENT_UNDEFINED,
    ABSENT_SHARED, /* it belongs to a wider domain and stands in another column */
    ABSENCE_COUNT,
};

/* Whether something can be measured. */
struct availability {
    enum absence absence;
    const char *cause; /* Why it is absent, or is present but likely to give nothing; or NULL. */
    struct remedy remedy;
};

/* Returns the cause followed by the advice, or NULL without a cause. */
const char *availability_text(struct arena *arena, struct availability availability);

/* Chooses the reason to show: `known`, unless only `other` is a mere lack of rights. */
struct availability availability_most_hopeful(struct availability known, struct availability other);

enum scope {
    SCOPE_SYSTEM,
    SCOPE_TASK,
    SCOPE_CGROUP,
    SCOPE_UNKNOWN, /* another tool's output does not tell */
    SCOPE_COUNT,
};

#define IN_SCOPE(scope) (1U << (scope))

enum mode {
    MODE_ALL,
    MODE_USER,
    MODE_KERNEL,
    MODE_UNKNOWN,
    MODE_COUNT,
};

/* How the values of several CPUs become one. */
enum aggregation {
    AGGREGATE_SUM,
    AGGREGATE_MEAN,
    AGGREGATE_MAX,
    AGGREGATE_WEIGHTED, /* a mean, weighted by the next event of the formula */
    AGGREGATE_NONE,     /* a file gives the values, but no rule: several together are undefined */
};

/* Which CPUs share a column. */
enum by {
    BY_CPU,
    BY_CORE,
    BY_CACHE,
    BY_NODE,
    BY_SOCKET,
    BY_TYPE,
    BY_ALL,
    BY_COUNT,
};

/* As the JSON spells them; PRESENT is "". */
extern const char *const absence_names[ABSENCE_COUNT];
extern const char *const scope_names[SCOPE_COUNT];
extern const char *const mode_names[MODE_COUNT];

/* How a time depends on the kernel's ticks. */
enum ticks {
    TICKS_NONE,
    TICKS_ROUNDED, /* an exact sum, but told in whole ticks */
    TICKS_SAMPLED, /* it rests on what the CPU did at each tick */
};

/* /proc counts time in ticks of USER_HZ, which is 100 on every architecture that we run on. */
#define TICK_NS UINT64_C(10000000)

#define NO_READING UINT32_MAX

/* One measured quantity. */
struct channel {
    const char *name;
    const char *source; /* how it is read, such as "perf_event" */
    const char *unit;   /* "" for a plain count */
    double scale;       /* from raw counts to the unit */
    bool level;         /* kept as its integral over microseconds, so a window gives its mean */
    enum scope scope;
    enum domain domain;
    enum aggregation aggregation;
    enum ticks ticks;
    bool has_blind_spells; /* in which it is watched but not enabled, and of which nothing is known
                            */
    /* By CPU number: an index into a snapshot, shared within a domain; or NO_READING. */
    const uint32_t *reading_of_cpu;
};

struct term {
    size_t channel;
    double weight;
};

/* What an event is on one core type: a weighted sum of channels, or absent. */
struct binding {
    const struct term *terms;
    size_t term_count;
    enum absence absence;
    const char *cause;    /* As in struct availability. */
    struct remedy remedy; /* A recording of release 0.1 has the advice within the cause. */
};

struct availability binding_availability(const struct binding *binding);

struct bound_event {
    const char *name; /* as the user or the group gave it */
    const char *counter;
    const char *unit;
    enum scope scope;
    enum domain domain;
    enum aggregation aggregation;
    bool constant; /* like the TSC's rate, it may meet any scope and domain in a formula */
    const struct binding *bindings; /* by core type */
};

/* A bound formula's inputs: these two, then its group's events. */
enum {
    INPUT_TIME,
    INPUT_CPUS,
    INPUT_FIRST_EVENT,
};

struct bound_metric {
    const char *name;
    const struct formula *formula;
    const size_t *events; /* those that it uses, as indexes into the group's */
    size_t event_count;
    struct metric_label label;
};

struct bound_group {
    const struct group *group;
    uint64_t since_ns; /* no table of it may start earlier */
    const struct bound_event *events;
    size_t event_count;
    size_t shown_event_count; /* the rest are constants that nobody asked to see */
    const struct bound_metric *metrics;
    size_t metric_count;
    const char *missing; /* one line: what cannot be measured, and the remedy; or NULL */
};

#define RUN_COUNT_UNKNOWN UINT32_MAX /* several, but the file does not say how many */

/* What sets another tool's output apart from a run that percore measured. */
struct origin {
    const char *tool; /* for people, such as "perf stat" */
    bool timeless;    /* times only order the snapshots, and `time` has no value */

    enum by finest;
    bool supports_by[BY_COUNT]; /* a table that is asked for another has the finest */
    /* NULL if the CPUs are Linux's. Else each stands in for a socket or the like, of this name. */
    const char *const *column_names;
    /* No column, but its readings are the Totals that the file gives; or CPU_LIMIT. */
    uint32_t total_cpu;

    /* The values are means of this many runs. A spread is as in a table's cell. */
    uint32_t run_count;
    double time_spread;
    const double *spreads; /* by channel */
};

struct schema {
    const struct machine *machine; /* its host and name are "" if unknown */
    const struct origin *origin;   /* NULL if percore measured it */
    double start_unix_s;           /* 0 if unknown */
    char *const *command;          /* ended by NULL; NULL without a command */
    const char *label;
    enum scope scope;
    enum mode mode;
    const char *target; /* for people: "the command", "process 812", "cgroup /a/b" or "all tasks" */

    struct cpu_list measured; /* in the order of the columns */
    struct cpuset pinned;     /* empty if the workload is not pinned */
    bool on_any_cpu;          /* the task's counts tell no CPUs apart; never so in a recording */

    /* By CPU number: a reading whose watched time grows while the CPU is online and has a column.
     */
    const uint32_t *presence_of_cpu;
    const struct channel *channels;
    size_t channel_count;
    const struct bound_group *groups;
    size_t group_count;
    const struct bound_group *evidence; /* what findings are drawn from; or NULL */

    /* Later schemas of a run only add readings, so snapshots of any two can be subtracted. */
    size_t reading_count;
};

/* Whether its times were measured. */
bool schema_has_time(const struct schema *schema);

/* Whether its CPUs are Linux's, and do not stand in for anything. */
bool schema_has_cpus(const struct schema *schema);

/* NULL if the schema has no group of that name. */
const struct bound_group *schema_find_group(const struct schema *schema, const char *name);
