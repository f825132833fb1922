#include "reader_pool.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/thread.h"

struct worker {
    struct reader_pool *pool;
    size_t shard;
    pthread_t thread;
    sem_t go;
};

struct reader_pool {
    reader_pool_job *job; /* NULL tells the workers to exit. */
    void *context;
    sem_t done;
    struct worker workers[MOST_SHARDS - 1];
    size_t worker_count;
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *work(void *argument)
{
    struct worker *const worker = argument;

    for (await(&worker->go); worker->pool->job; await(&worker->go)) {
        worker->pool->job(worker->pool->context, worker->shard);
        sem_post(&worker->pool->done);
    }
    return NULL;
}

struct reader_pool *reader_pool_new(void)
{
    struct reader_pool *const pool = must_have(calloc(1, sizeof(*pool)));

    sem_init(&pool->done, 0, 0);
    return pool;
}

void reader_pool_free(struct reader_pool *pool)
{
    pool->job = NULL;
    for (size_t i = 0; i < pool->worker_count; i++) {
        sem_post(&pool->workers[i].go);
        pthread_join(pool->workers[i].thread, NULL);
    }
    free(pool);
}

void reader_pool_grow(struct reader_pool *pool, size_t shard_count)
{
    for (; pool->worker_count + 1 < shard_count; pool->worker_count++) {
        struct worker *const worker = &pool->workers[pool->worker_count];

        *worker = (struct worker){.pool = pool, .shard = pool->worker_count + 1};
        sem_init(&worker->go, 0, 0);
        if (!thread_start(&worker->thread, "percore-reader", work, worker))
            return;
    }
}

void reader_pool_run(struct reader_pool *pool, size_t shard_count, reader_pool_job *job,
                     void *context)
{
    const size_t worker_count = MIN(pool->worker_count, shard_count - 1);

    pool->job = job;
    pool->context = context;
    for (size_t i = 0; i < worker_count; i++)
        sem_post(&pool->workers[i].go);
    job(context, 0);
    for (size_t shard = worker_count + 1; shard < shard_count; shard++)
        job(context, shard);
    for (size_t i = 0; i < worker_count; i++)
        await(&pool->done);
}

void reader_pool_set_affinity(const struct reader_pool *pool, const struct cpuset *cpus)
{
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_setaffinity_np(pool->workers[i].thread, sizeof(*cpus), (const cpu_set_t *)cpus);
}
