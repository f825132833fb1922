/* Worker threads that help the sampler to read the shards of a large machine at the same time. */
#pragma once

#include "percore/collector/plan.h"

typedef void reader_pool_job(void *context, size_t shard);

struct reader_pool;

struct reader_pool *reader_pool_new(void);
void reader_pool_free(struct reader_pool *pool);

/* Starts any missing workers. A shard for which no thread can be started is left to the caller. */
void reader_pool_grow(struct reader_pool *pool, size_t shard_count);

/* Runs the job for each shard, the first in the caller, and waits. It does not allocate. */
void reader_pool_run(struct reader_pool *pool, size_t shard_count, reader_pool_job *job,
                     void *context);

void reader_pool_set_affinity(const struct reader_pool *pool, const struct cpuset *cpus);
