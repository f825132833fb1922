/* From groups to a schema, and from a schema to open readers. Main thread only. */
#pragma once

#include "percore/source/perf/access.h"

/* A group's since_ns until the sampler takes its first snapshot. */
#define SINCE_NEXT_SNAPSHOT UINT64_MAX

/* Remembers a run's channels, so that one which comes back keeps its totals. */
struct planner;

/* The catalog and the target must outlive the planner, and it all that it returns. */
struct planner *planner_new(struct catalog *catalog, const struct machine *machine,
                            const struct target *target, const struct cpu_list *measured);
void planner_free(struct planner *planner);

void planner_set_cpus(struct planner *planner, const struct machine *machine,
                      const struct cpu_list *measured);

/* On these CPUs only a task's own events are counted, and each has a column once it ran there. */
void planner_follow_task(struct planner *planner, const struct cpuset *cpus);

/*
 * Gives each name a meaning, settles first() and tries each event, but leaves nothing open.
 * Only bad input fails; what cannot be measured is bound as absent.
 */
bool planner_bind(struct planner *planner, const struct group *group, struct bound_group *bound,
                  struct error *error);

/* After CPUs have come: binds the core types that are new, or of which none was online. */
void planner_bind_newcomers(struct planner *planner, struct bound_group *bound,
                            size_t earlier_type_count);

/* Why one of a group's metrics can be measured on none of the CPUs; or PRESENT. */
struct availability planner_availability(const struct planner *planner,
                                         const struct bound_group *bound,
                                         const struct bound_metric *metric);

/* Fails if nothing of a group can be measured, or any part of a custom one. */
bool planner_require(const struct planner *planner, const struct bound_group *bound,
                     struct error *error);

/* A copy of `draft`, which has its groups, with the machine, CPUs, channels and readings. */
struct schema *planner_make_schema(struct planner *planner, const struct schema *partial);

enum {
    MOST_SHARDS = 16,
};

struct plan_reader {
    struct reader *reader; /* NULL if nothing is asked of its source */
    const struct request **requests;
    size_t request_count;
    struct plan_reader *next; /* of its share, among those that have a reader */
    bool for_evidence;
    uint64_t last_read_ns; /* the sampler's */
};

struct plan {
    struct arena arena;
    struct schema *schema;
    struct plan_reader *readers; /* share after share, each in the same order in every plan */
    size_t shard_count;          /* shares are read at the same time */
    size_t readers_per_shard;
    struct plan_reader *first_of_shard[MOST_SHARDS];
    struct cpuset followed; /* see planner_follow_task */
    struct cpuset offline; /* of the machine's online CPUs, those that had gone and were left out */
    bool incomplete;       /* a CPU was on its way up or down */
};

/*
 * Opens, but does not start, the readers of the planner's newest schema. What still works of
 * `previous`, which may be NULL, is shared with it.
 */
struct plan *plan_open(struct planner *planner, struct schema *schema, const struct cpuset *online,
                       const struct plan *previous, struct error *error);

/* Accepts NULL. */
void plan_close(struct plan *plan);

size_t plan_reader_count(const struct plan *plan);
