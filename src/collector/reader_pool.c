#include "reader_pool.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

struct hand {
    struct crew *crew;
    size_t share;
    pthread_t thread;
    sem_t go;
};

struct crew {
    crew_job *job; /* NULL tells the hands to leave */
    void *context;
    sem_t done;
    struct hand hands[MOST_SHARES - 1];
    size_t hand_count;
};

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);

    const int cause = pthread_create(thread, NULL, run, argument);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!cause)
        pthread_setname_np(*thread, name);
    errno = cause;
    return !cause;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *work(void *argument)
{
    struct hand *const hand = argument;

    for (await(&hand->go); hand->crew->job; await(&hand->go)) {
        hand->crew->job(hand->crew->context, hand->share);
        sem_post(&hand->crew->done);
    }
    return NULL;
}

struct crew *crew_new(void)
{
    struct crew *const crew = must_have(calloc(1, sizeof(*crew)));

    sem_init(&crew->done, 0, 0);
    return crew;
}

void crew_free(struct crew *crew)
{
    crew->job = NULL;
    for (size_t i = 0; i < crew->hand_count; i++) {
        sem_post(&crew->hands[i].go);
        pthread_join(crew->hands[i].thread, NULL);
    }
    free(crew);
}

void crew_grow(struct crew *crew, size_t share_count)
{
    for (; crew->hand_count + 1 < share_count; crew->hand_count++) {
        struct hand *const hand = &crew->hands[crew->hand_count];

        *hand = (struct hand){.crew = crew, .share = crew->hand_count + 1};
        sem_init(&hand->go, 0, 0);
        if (!thread_start(&hand->thread, "percore-reader", work, hand))
            return;
    }
}

void crew_run(struct crew *crew, size_t share_count, crew_job *job, void *context)
{
    const size_t hand_count = MIN(crew->hand_count, share_count - 1);

    crew->job = job;
    crew->context = context;
    for (size_t i = 0; i < hand_count; i++)
        sem_post(&crew->hands[i].go);
    job(context, 0);
    for (size_t share = hand_count + 1; share < share_count; share++)
        job(context, share);
    for (size_t i = 0; i < hand_count; i++)
        await(&crew->done);
}

void crew_set_affinity(const struct crew *crew, const struct cpuset *cpus)
{
    for (size_t i = 0; i < crew->hand_count; i++)
        pthread_setaffinity_np(crew->hands[i].thread, sizeof(*cpus), (const cpu_set_t *)cpus);
}
