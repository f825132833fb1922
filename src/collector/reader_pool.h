/* Threads that each do one share of a job at the same time, for machines too large for one reader.
 */
#pragma once

#include <pthread.h>

#include "percore/collector/plan.h"

typedef void reader_pool_job(void *context, size_t shard);

struct reader_pool;

struct reader_pool *reader_pool_new(void);
void reader_pool_free(struct reader_pool *pool);

/* Starts threads, if need be, for this many shares. A share that gets none is the caller's. */
void reader_pool_grow(struct reader_pool *pool, size_t shard_count);

/* Returns when all shares are done. The caller does the first. Never allocates. */
void reader_pool_run(struct reader_pool *pool, size_t shard_count, reader_pool_job *job,
                     void *context);

void reader_pool_set_affinity(const struct reader_pool *pool, const struct cpuset *cpus);

/* Starts a thread that takes no signals. On failure errno is set. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
