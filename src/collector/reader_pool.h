/* Threads that each do one share of a job at the same time, for machines too large for one reader.
 */
#pragma once

#include <pthread.h>

#include "percore/collector/plan.h"

typedef void crew_job(void *context, size_t share);

struct crew;

struct crew *crew_new(void);
void crew_free(struct crew *crew);

/* Starts threads, if need be, for this many shares. A share that gets none is the caller's. */
void crew_grow(struct crew *crew, size_t share_count);

/* Returns when all shares are done. The caller does the first. Never allocates. */
void crew_run(struct crew *crew, size_t share_count, crew_job *job, void *context);

void crew_set_affinity(const struct crew *crew, const struct cpuset *cpus);

/* Starts a thread that takes no signals. On failure errno is set. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
