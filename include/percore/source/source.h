/* The ways of reading the machine, behind one table of callbacks. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "percore/base/process.h"
#include "percore/catalog/catalog.h"
#include "percore/snapshot/snapshot.h"

/* What a run measures. */
struct target {
    enum scope scope;
    enum mode mode;
    pid_t pid;
    int cgroup_fd, cgroup_time_fd; /* its folders for counters and for CPU time */
    const char *cgroup_path;
    struct process_tree tree; /* what counts as that process */
    bool is_command;          /* percore started the process */
    bool held;                /* it has yet to exec, and is counted from then */
    bool on_any_cpu;          /* one set of counters follows the task, and tells no CPUs apart */
    bool passive;             /* no measured CPU may be interrupted */
};

/* Something that a source offers under a name of its own, such as "proc.steal". */
struct quantity {
    const char *name;
    const char *description;
    const char *unit;
    double scale; /* from what the source reads to the unit */
    enum domain domain;
    enum aggregation aggregation;
    bool level;    /* each read is a level, such as a temperature */
    bool rate;     /* a running total that is shown as its gain in a microsecond, such as a clock */
    bool own;      /* it describes the target, whatever that is, not the whole machine */
    bool constant; /* see bound_event */
    bool has_blind_spells; /* see channel */
    enum ticks ticks;
    uint32_t scopes; /* where it is offered, by IN_SCOPE; 0 for everywhere */

    /* These mean what the source likes. For perf_event, `text` is an event of the catalog. */
    const char *text;
    uint64_t code;
    const void *detail;
};

/* A channel, and how to read it. */
struct request {
    const struct source *source;
    const struct quantity *quantity; /* NULL for an event of the catalog */
    struct encoding encoding;        /* for perf_event alone */
    struct channel channel;
};

/* Requests whose counts a formula divides or subtracts, so they are best counted together. */
struct request_list {
    const struct request **requests;
    size_t count;
};

/* What a source needs to know when it probes or opens. */
struct source_context {
    struct arena *arena; /* for causes */
    const struct machine *machine;
    const struct target *target;
    struct cpuset measured;
    struct cpuset online;
};

struct open_context {
    struct source_context base;
    struct cpuset shard; /* the measured CPUs that this reader serves */
    const struct request **requests;
    size_t request_count;
    const struct request_list *ratios;
    size_t ratio_count;
    const struct encoding *const *cycles; /* by core type; NULL for one that cannot count them */
    /* The reader that served the same requests so far. What still works of it is shared. */
    struct reader *previous;

    /* Results. Out of descriptors, a source goes on counting how many it would need. */
    size_t descriptors;
    bool out_of_descriptors;
    bool incomplete; /* a CPU was on its way up or down, so try again soon */
};

/* One round of reads. */
struct read_context {
    struct reading *totals;
    bool resumed; /* the machine slept since the last, so registers may have restarted */
    const struct cpuset *hotplugged; /* those that went or came since the last; NULL if none */
    const atomic_bool *cancel; /* once it is set, the rest may wait for the next pass; or NULL */

    /* Results. */
    bool lost;    /* something stopped answering, and should be reopened */
    bool starved; /* a group of counters no longer fits */
};

/* The start of each source's own state. */
struct reader {
    const struct source *source;
    uint64_t dither_ns; /* when its source's `dither` is next due; 0 for never */
};

struct source {
    const char *name;
    const struct quantity *quantities;
    size_t quantity_count;
    uint64_t shortest_period_ns; /* reading more often would cost much or tell nothing */
    uint64_t longest_period_ns;  /* a counter could wrap unseen; 0 for no limit */
    bool reads_each_cpu;         /* with a kernel call for each, so large machines are shared out */
    bool reads_all_at_once;      /* so one more request costs next to nothing */
    bool may_sleep;              /* in a read, so it is read outside the others' windows */
    const struct poller *poller; /* for the sources that read one file for each value */

    /* Tries a request on one CPU, and settles its channel's scale, scope and domain. */
    struct availability (*probe)(const struct source_context *context, struct request *request,
                                 uint32_t cpu);
    struct reader *(*open)(const struct source *source, struct open_context *context,
                           struct error *error);
    /* Takes over from `previous`, which may be NULL and has just been read, with no gap. */
    void (*start)(struct reader *reader, struct reader *previous, struct read_context *context);
    /* Adds what was gained to the totals. Never allocates. */
    void (*read)(struct reader *reader, struct read_context *context);
    /* Shifts the turns of multiplexed counters, so that they keep in step with no load. */
    void (*dither)(struct reader *reader);
    void (*close)(struct reader *reader);
};

/* Differs each time that the CPU has come online, and is 0 while it is offline. */
uint64_t cpu_online_stamp(uint32_t cpu);

/* These commands let a user open events. */
#define SET_PARANOID "sudo sysctl kernel.perf_event_paranoid="
#define ADD_CAPABILITY "docker run --cap-add PERFMON ..."

/* What decides whether we may open events. */
struct perf_rights {
    uint64_t capabilities; /* effective, as bits */
    bool filtered;         /* by seccomp */
    bool has_level;
    int paranoid_level;
};

struct perf_rights perf_rights_read(struct arena *arena);

/* Whether perf_event_open lets us count the target at all, in its mode. */
struct availability perf_check_access(const struct source_context *context);

/* The mode in which an event is really opened: many cannot tell user from kernel. */
enum mode perf_mode_of(const struct encoding *encoding, enum mode run_mode);

/* Whether both are opened with the same code, in the same mode. */
bool perf_same_event(const struct encoding *a, const struct encoding *b, enum mode run_mode);

/* How many copies of an event can be counted on a CPU at once. */
size_t perf_free_counters(const struct source_context *context, const struct encoding *encoding,
                          uint32_t cpu);
