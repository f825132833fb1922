/* A plan is the open readers for one schema. Only the main thread opens and closes plans. */
#pragma once

#include "percore/collector/planner.h"

/* A large machine's CPUs are split into shards, which are read at the same time. */
#define MOST_SHARDS 16

struct plan_reader {
    struct reader *reader; /* NULL if nothing is requested from its source */
    struct request_list requests;
    bool for_evidence;     /* Only findings need it, so it is read less often. */
    uint64_t last_read_ns; /* set by the sampler */
};

struct plan {
    struct arena arena;
    struct schema *schema;
    const struct request **requests; /* by channel of the schema */
    struct plan_reader *readers;     /* shard after shard, in the same order in every plan */
    size_t shard_count, readers_per_shard;
    struct cpuset followed; /* see planner_follow_task */
    struct cpuset offline;  /* CPUs that have gone offline since the machine was read */
    bool incomplete;        /* A CPU was coming or going, so some of it could not be opened. */
};

/*
 * Opens the readers of the planner's newest schema, but does not start them. They share what still
 * works of `previous`, which may be NULL.
 */
struct plan *plan_open(struct planner *planner, struct schema *schema, const struct cpuset *online,
                       const struct plan *previous, struct error *error);

/* Accepts NULL. */
void plan_close(struct plan *plan);

size_t plan_reader_count(const struct plan *plan);
