/*
 * The interface to the ways of reading the machine. To add a sensor, define a `struct source`,
 * declare it in sources.h and list it in src/collector/sources.c. If its values are plain numbers
 * in files or registers, src/source/polled.h supplies all the callbacks.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "percore/base/process.h"
#include "percore/catalog/catalog.h"
#include "percore/snapshot/breakdown.h"

/* What a run measures. */
struct target {
    enum scope scope;
    enum mode mode;
    pid_t pid;
    int cgroup_fd, cgroup_time_fd; /* the cgroup's folders for counters and for CPU time */
    const char *cgroup_path;
    struct process_tree tree; /* the processes that count as the target */
    bool is_command;          /* percore started the process. */
    bool held;                /* The process waits before exec, where counting will start. */
    bool on_any_cpu;          /* One set of counters follows the task across all CPUs. */
    bool passive;             /* No measured CPU may be interrupted. */
    bool reports_exits;       /* Each thread tells its own counts as it ends. */
    enum tracking_level tracking[BREAKDOWN_KIND_COUNT];
    bool samples_functions; /* That takes counters too, so counting may have to take turns. */
    uint32_t frequency_hz;  /* of those samples; 0 for the default */
    struct region_memory *regions; /* what the command's markers write to; or NULL */
};

/* Something that a source offers under a name of its own, such as "proc.steal". */
struct quantity {
    const char *name;
    const char *description;
    const char *unit;
    double scale; /* from what the source reads to the unit */
    enum domain domain;
    enum aggregation aggregation;
    bool level;            /* Each read is a level, such as a temperature, and no running total. */
    bool rate;             /* It is a running total that is shown as its gain per microsecond. */
    bool own;              /* It describes the target, and not the whole machine. */
    bool constant;         /* as in struct bound_event */
    bool has_blind_spells; /* as in struct channel */
    enum ticks ticks;
    uint32_t scopes; /* the IN_SCOPE bits of the scopes that have it; 0 for all */

    /* These are for the source's own use. For perf_event, `text` is an event of the catalog. */
    const char *text;
    uint64_t code;
    const void *detail;
};

/* A channel that a run needs, and how to read it. */
struct request {
    const struct source *source;
    const struct quantity *quantity; /* NULL for an event of the catalog */
    struct encoding encoding;        /* only for perf_event */
    struct channel channel;
};

struct request_list {
    const struct request **items;
    size_t count;
};

/* What a source needs to know when it probes or opens. */
struct source_context {
    struct arena *arena; /* It holds a probe's cause, or a reader until its plan closes. */
    const struct machine *machine;
    const struct target *target;
    struct cpuset measured;
    struct cpuset online;
};

struct open_context {
    struct source_context base;
    struct cpuset shard; /* the measured CPUs that this reader serves */
    struct request_list requests;
    /* Each lists the requests that a formula divides or subtracts. They are best read together. */
    const struct request_list *ratios;
    size_t ratio_count;
    const struct encoding *const *cycles; /* by core type; NULL for a type without that event */
    struct reader *previous;              /* the running reader of the same requests, or NULL */

    /* The source adds its results to these. */
    size_t descriptors; /* how many it needs, including those that it could not open */
    bool out_of_descriptors;
    bool incomplete; /* A CPU was coming or going, so the plan should soon be opened again. */
};

struct read_context {
    struct reading *totals; /* A request's channel.reading_of_cpu gives the index. */
    bool resumed;           /* The machine was suspended, so registers may have restarted. */
    const struct cpuset *hotplugged; /* CPUs that went or came since the last read, or NULL */
    const atomic_bool *cancel; /* If not NULL and set, the rest may be left to the next read. */

    /* The source may set these. Each asks the main thread for a new plan. */
    bool lost;    /* Something does not answer until it is reopened. */
    bool starved; /* A group of events no longer fits on the counters. */
};

/* A source's open state. Each source makes this the first member of a struct of its own. */
struct reader {
    const struct source *source;
    uint64_t dither_ns; /* when `dither` is next due; 0 for never */
};

/*
 * A source is probed once for each request and core type. Each plan then opens readers, and calls
 * `start`, any number of `read`s and `close` on each. A new plan is opened and started before the
 * old one is closed, so that no count is lost between them.
 */
struct source {
    const char *name;
    const struct quantity *quantities;
    size_t quantity_count;
    uint64_t shortest_period_ns; /* Reading more often would cost much or tell nothing. */
    uint64_t longest_period_ns;  /* Reading less often could miss a wrap; 0 for no limit. */
    bool reads_each_cpu;         /* Each CPU costs a system call, so each shard gets a reader. */
    bool reads_all_at_once;      /* One more request costs next to nothing. */
    bool may_sleep;              /* A read may sleep, so it must not delay the other sources. */
    const struct poller *poller; /* only for sources that are built on polled.h */

    /*
     * Tests whether a request can be measured on a CPU, and may correct the scale, scope and domain
     * of its channel. It runs on the main thread, may allocate, and leaves nothing open.
     */
    struct availability (*probe)(const struct source_context *context, struct request *request,
                                 uint32_t cpu);
    /*
     * Opens what the requests need, and allocates all that `read` will need. It runs on the main
     * thread, while the old plan is still being read. On failure it returns NULL. A source without
     * this callback has no readers.
     */
    struct reader *(*open)(const struct source *source, struct open_context *context,
                           struct error *error);
    /*
     * Starts counting. `previous` is NULL, or the old plan's reader, which has just been read and
     * may have other requests. It runs on the main thread while the sampler waits, so be quick.
     */
    void (*start)(struct reader *reader, struct reader *previous, struct read_context *context);
    /*
     * Adds what was gained since the last read to the totals, which must only grow. It runs on the
     * sampler thread, on a worker, or on the main thread when a plan starts. Readers of different
     * shards run at the same time. It must not allocate, print, or wait for another thread.
     */
    void (*read)(struct reader *reader, struct read_context *context);
    /* Optional. Shifts the rotation of multiplexed groups. The rules of `read` apply. */
    void (*dither)(struct reader *reader);
    /* Closes the reader, which may never have been started. It runs on the main thread. */
    void (*close)(struct reader *reader);
};

/* Returns a number that changes whenever the CPU comes online, and is 0 while it is offline. */
uint64_t cpu_online_stamp(uint32_t cpu);
