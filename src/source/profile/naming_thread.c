#include "naming_thread.h"

#include <stdlib.h>

#include "percore/base/thread.h"

enum {
    MOST_WAITING_RECORDS = 1 << 20,
    MOST_WAITING_BATCHES = 600,
};

struct waiting_batch {
    struct waiting_batch *next;
    struct profile_batch batch;
};

struct naming_thread {
    pthread_t thread;
    struct profile *profile;
    struct breakdown_log *log;
    atomic_uint *unfinished;

    pthread_mutex_t lock; /* It guards the rest. */
    pthread_cond_t changed;
    struct waiting_batch *first, *last; /* The first stays while it is being worked on. */
    size_t batch_count, record_count;
    bool is_stopping;
};

static void drop_first(struct naming_thread *thread)
{
    struct waiting_batch *const first = thread->first;

    thread->first = first->next;
    thread->batch_count--;
    thread->record_count -= first->batch.record_count;
    *thread->unfinished -= first->batch.period.to_ns != 0;
    profile_batch_free(&first->batch);
    free(first);
}

static void *run(void *argument)
{
    struct naming_thread *const thread = argument;

    pthread_mutex_lock(&thread->lock);
    while (!thread->is_stopping) {
        struct waiting_batch *const first = thread->first;

        if (!first) {
            pthread_cond_wait(&thread->changed, &thread->lock);
            continue;
        }
        pthread_mutex_unlock(&thread->lock);

        struct breakdown_sum *const sum = profile_take(thread->profile, &first->batch);

        if (sum)
            breakdown_log_append(thread->log, breakdown_sum_result(sum));
        breakdown_sum_free(sum);
        pthread_mutex_lock(&thread->lock);
        drop_first(thread);
        pthread_cond_broadcast(&thread->changed);
    }
    pthread_mutex_unlock(&thread->lock);
    return NULL;
}

struct naming_thread *naming_thread_start(struct profile_settings settings,
                                          struct breakdown_log *log, atomic_uint *unfinished)
{
    struct naming_thread *const thread = must_have(malloc(sizeof(*thread)));

    *thread =
        (struct naming_thread){.profile = profile_new(settings), log, .unfinished = unfinished};
    pthread_mutex_init(&thread->lock, NULL);
    pthread_cond_init(&thread->changed, NULL);
    if (thread_start(&thread->thread, "percore-symbols", run, thread))
        return thread;
    profile_free(thread->profile);
    free(thread);
    return NULL;
}

void naming_thread_stop(struct naming_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    thread->is_stopping = true;
    pthread_cond_broadcast(&thread->changed);
    pthread_mutex_unlock(&thread->lock);
    pthread_join(thread->thread, NULL);
    while (thread->first)
        drop_first(thread);
    profile_free(thread->profile);
    free(thread);
}

void naming_thread_give(struct naming_thread *thread, struct profile_batch *batch)
{
    struct waiting_batch *const added = must_have(malloc(sizeof(*added)));
    struct cpuset cpus;

    *added = (struct waiting_batch){NULL, *batch};
    *thread->unfinished += batch->period.to_ns != 0;
    /* The caller is kept off the CPUs that the user measures or pins to, and those may change. */
    if (batch->period.to_ns && sched_getaffinity(0, sizeof(cpus), (cpu_set_t *)&cpus) == 0)
        pthread_setaffinity_np(thread->thread, sizeof(cpus), (const cpu_set_t *)&cpus);
    pthread_mutex_lock(&thread->lock);
    *(thread->first ? &thread->last->next : &thread->first) = added;
    thread->last = added;
    thread->batch_count++;
    thread->record_count += batch->record_count;
    pthread_cond_broadcast(&thread->changed);
    pthread_mutex_unlock(&thread->lock);
    *batch = (struct profile_batch){0};
}

bool naming_thread_is_swamped(struct naming_thread *thread)
{
    pthread_mutex_lock(&thread->lock);

    const bool is_swamped =
        thread->record_count >= MOST_WAITING_RECORDS || thread->batch_count >= MOST_WAITING_BATCHES;

    pthread_mutex_unlock(&thread->lock);
    return is_swamped;
}

void naming_thread_finish(struct naming_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    while (thread->first)
        pthread_cond_wait(&thread->changed, &thread->lock);
    pthread_mutex_unlock(&thread->lock);
}
