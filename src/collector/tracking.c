#include "percore/collector/tracking.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/thread.h"
#include "percore/source/tracked.h"
#include "trackers.h"

/* Findings need half a second of evidence, so a short run is spared the cost of their trackers. */
#define LATE_START_MS 100

/* An interval may be a little shorter than its period, since it can start at a late sample. */
#define SHORTEST_INTERVAL_NS (BREAKDOWN_PERIOD_NS * 7 / 8)

struct tracking {
    const struct target *target;
    pthread_t thread;
    bool has_thread;
    int wake_fd;
    const struct plan *plan; /* Only the sampler uses it, or the main thread while that waits. */

    pthread_mutex_t work; /* It is held during the trackers' callbacks, and guards the following. */
    struct trackers trackers;

    pthread_mutex_t lock; /* It is held only briefly, and guards the rest. */
    pthread_cond_t answered;
    bool is_asked, is_stopping;
    uint64_t sampling_ns; /* the time of a sample that is being taken, or 0 */
    struct cpuset hotplugged;
    /* The thread owns these while `is_asked` holds. */
    struct snapshot asked;
    struct cpuset asked_hotplugged;
    struct interval_end end;
    enum interval_ending ending;
    struct snapshot gains; /* of the tracked channels, until the sampler takes them */
    bool has_gains;
};

/* The caller may wait for the thread, so the wake-up must not be lost. */
static void wake_thread(const struct tracking *tracking)
{
    while (eventfd_write(tracking->wake_fd, 1) != 0)
        continue;
}

static void answer(struct tracking *tracking)
{
    tracking->trackers.waiting_ends--;

    struct breakdown_sum *const sum =
        trackers_end_interval(&tracking->trackers, tracking->end, tracking->ending != END_IF_DUE);
    const struct breakdown *const tasks = sum ? breakdown_sum_result(sum) : NULL;

    pthread_mutex_lock(&tracking->lock);
    if (tasks)
        tracked_add(&tracking->gains, tasks);
    tracking->has_gains |= tasks != NULL;
    tracking->is_asked = false;
    pthread_mutex_unlock(&tracking->lock);
    pthread_cond_broadcast(&tracking->answered);
    breakdown_sum_free(sum);
}

/* Returns a time before which no interval can end any more. */
static uint64_t settled_ns(struct tracking *tracking)
{
    pthread_mutex_lock(&tracking->lock);

    const uint64_t time_ns =
        tracking->is_asked ? tracking->end.clock_ns : (tracking->sampling_ns ?: clock_now_ns());

    pthread_mutex_unlock(&tracking->lock);
    return time_ns;
}

/* Waits for the sampler or a ring buffer, and empties the rings. */
static void wait_and_drain(struct tracking *tracking, int timeout_ms)
{
    struct tracker *const *const open = tracking->trackers.open;
    struct pollfd fds[TRACKER_TYPE_COUNT + 1];
    eventfd_t count;

    for (size_t i = 0; i < TRACKER_TYPE_COUNT; i++)
        fds[i] = (struct pollfd){open[i] ? open[i]->fd : -1, POLLIN, 0};
    fds[TRACKER_TYPE_COUNT] = (struct pollfd){tracking->wake_fd, POLLIN, 0};
    pthread_mutex_unlock(&tracking->work);
    poll(fds, COUNT_OF(fds), timeout_ms);
    pthread_mutex_lock(&tracking->work);
    if (fds[TRACKER_TYPE_COUNT].revents)
        eventfd_read(tracking->wake_fd, &count);
    for (size_t i = 0; i < TRACKER_TYPE_COUNT; i++) {
        if (!fds[i].revents || !open[i]) /* It may have been closed meanwhile. */
            continue;
        open[i]->drain_until_ns = settled_ns(tracking);
        open[i]->type->drain(open[i], tracking->trackers.breakdowns[open[i]->type->kind].sum);
    }
}

static void *run(void *argument)
{
    struct tracking *const tracking = argument;
    uint64_t start_clock_ns = 0; /* that of the run, once the sampler has told it */

    pthread_mutex_lock(&tracking->work);
    for (;;) {
        wait_and_drain(tracking,
                       start_clock_ns && !tracking->trackers.is_late ? LATE_START_MS : -1);
        pthread_mutex_lock(&tracking->lock);

        const bool is_asked = tracking->is_asked, is_stopping = tracking->is_stopping;

        pthread_mutex_unlock(&tracking->lock);
        if (is_stopping)
            break;
        if (is_asked) {
            start_clock_ns = tracking->end.clock_ns - tracking->asked.time_ns;
            answer(tracking);
        }
        if (start_clock_ns && !tracking->trackers.is_late &&
            clock_now_ns() >= start_clock_ns + LATE_START_MS * NS_PER_MS)
            trackers_start_late(&tracking->trackers, start_clock_ns);
    }
    pthread_mutex_unlock(&tracking->work);
    return NULL;
}

struct tracking *tracking_new(const struct target *target, struct breakdown_log *log)
{
    struct tracking *const tracking = must_have(calloc(1, sizeof(*tracking)));
    pthread_condattr_t monotonic;

    tracking->target = target;
    memcpy(tracking->trackers.levels, target->tracking, sizeof(tracking->trackers.levels));
    tracking->trackers.log = log;
    tracking->wake_fd = -1;
    pthread_mutex_init(&tracking->work, NULL);
    pthread_mutex_init(&tracking->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&tracking->answered, &monotonic);
    return tracking;
}

void tracking_free(struct tracking *tracking)
{
    if (tracking->has_thread) {
        pthread_mutex_lock(&tracking->lock);
        tracking->is_stopping = true;
        pthread_mutex_unlock(&tracking->lock);
        wake_thread(tracking);
        pthread_join(tracking->thread, NULL);
    }
    trackers_close(&tracking->trackers);
    if (tracking->wake_fd >= 0)
        close(tracking->wake_fd);
    snapshot_free(&tracking->asked);
    snapshot_free(&tracking->gains);
    free(tracking);
}

void tracking_follow_plan(struct tracking *tracking, const struct plan *plan)
{
    pthread_mutex_lock(&tracking->lock);
    while (tracking->is_asked)
        pthread_cond_wait(&tracking->answered, &tracking->lock);
    snapshot_set_schema(&tracking->asked, plan->schema);
    snapshot_set_schema(&tracking->gains, plan->schema);
    tracking->hotplugged = (struct cpuset){0};
    pthread_mutex_unlock(&tracking->lock);

    pthread_mutex_lock(&tracking->work);
    trackers_hold_taps(tracking->plan); /* These are the final values of the groups that leave. */
    tracking->plan = plan;
    trackers_follow_plan(&tracking->trackers, tracking->target, plan);
    if (!tracking->has_thread && trackers_need_thread(&tracking->trackers)) {
        tracking->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        tracking->has_thread = tracking->wake_fd >= 0 &&
                               thread_start(&tracking->thread, "percore-tracker", run, tracking);
    } else if (tracking->has_thread) {
        wake_thread(tracking); /* It must poll the new trackers too. */
    }
    pthread_mutex_unlock(&tracking->work);
}

void tracking_set_affinity(struct tracking *tracking, const struct cpuset *cpus)
{
    if (tracking->has_thread)
        pthread_setaffinity_np(tracking->thread, sizeof(*cpus), (const cpu_set_t *)cpus);
}

bool tracking_has(struct tracking *tracking, enum breakdown_kind kind, struct error *error)
{
    pthread_mutex_lock(&tracking->work);

    const bool has = tracking->trackers.breakdowns[kind].sum;

    if (!has)
        *error = tracking->trackers.breakdowns[kind].failure;
    pthread_mutex_unlock(&tracking->work);
    return has;
}

bool tracking_is_behind(struct tracking *tracking)
{
    pthread_mutex_lock(&tracking->lock);

    const bool is_asked = tracking->is_asked;

    pthread_mutex_unlock(&tracking->lock);
    return is_asked || tracking->trackers.unfinished;
}

void tracking_set_level(struct tracking *tracking, enum breakdown_kind kind,
                        enum tracking_level level)
{
    pthread_mutex_lock(&tracking->work);
    tracking->trackers.levels[kind] = level;
    pthread_mutex_unlock(&tracking->work);
}

bool tracking_is_on(const struct tracking *tracking)
{
    return tracking->has_thread;
}

void tracking_note_hotplug(struct tracking *tracking, const struct cpuset *cpus)
{
    pthread_mutex_lock(&tracking->lock);
    tracking->hotplugged = cpuset_union(&tracking->hotplugged, cpus);
    pthread_mutex_unlock(&tracking->lock);
}

uint64_t tracking_begin_sample(struct tracking *tracking)
{
    pthread_mutex_lock(&tracking->lock);

    const uint64_t now_ns = tracking->sampling_ns = clock_now_ns();

    pthread_mutex_unlock(&tracking->lock);
    return now_ns;
}

static void ask(struct tracking *tracking, const struct snapshot *totals, struct interval_end end,
                enum interval_ending ending)
{
    snapshot_copy(&tracking->asked, totals);
    trackers_hold_taps(tracking->plan);
    tracking->asked_hotplugged = tracking->hotplugged;
    end.snapshot = &tracking->asked;
    end.hotplugged = &tracking->asked_hotplugged;
    end.is_last = ending == END_LAST;
    tracking->end = end;
    tracking->ending = ending;
    tracking->is_asked = true;
    wake_thread(tracking);
}

static void await_answer(struct tracking *tracking, uint64_t deadline_ns)
{
    const struct timespec until = {(time_t)(deadline_ns / NS_PER_S),
                                   (long)(deadline_ns % NS_PER_S)};

    while (tracking->is_asked &&
           pthread_cond_timedwait(&tracking->answered, &tracking->lock, &until) == 0)
        continue;
}

/* What only findings need is read once in a step, so no interval may reach into the next. */
static bool ends_step(uint64_t last_ns, uint64_t time_ns)
{
    return step_floor_ns(time_ns) > step_floor_ns(last_ns);
}

/* Neither this interval nor the last one of the step may be too short. */
static bool is_due(uint64_t last_ns, uint64_t time_ns, uint64_t sample_interval_ns)
{
    const uint64_t rest_of_step_ns = step_floor_ns(time_ns) + EVIDENCE_PERIOD_NS - time_ns;

    return time_ns / BREAKDOWN_PERIOD_NS > last_ns / BREAKDOWN_PERIOD_NS &&
           time_ns - last_ns >= SHORTEST_INTERVAL_NS &&
           MAX(rest_of_step_ns, sample_interval_ns) >= SHORTEST_INTERVAL_NS;
}

/* Asks the thread to cut its work short. Returns whether it is free by the deadline. */
static bool claim_thread(struct tracking *tracking, uint64_t deadline_ns)
{
    tracking->trackers.waiting_ends++;
    await_answer(tracking, deadline_ns);
    if (tracking->is_asked)
        tracking->trackers.waiting_ends--;
    return !tracking->is_asked;
}

void tracking_sample(struct tracking *tracking, struct snapshot *totals, uint64_t clock_ns,
                     enum interval_ending ending, uint64_t interval_ns)
{
    if (!tracking->has_thread)
        return;

    const struct interval_end end = {clock_ns, .read_ns = clock_now_ns()};

    pthread_mutex_lock(&tracking->lock);

    const uint64_t last_ns = tracking->asked.time_ns;
    const uint64_t patience_ns = MIN(interval_ns / 2, BREAKDOWN_PERIOD_NS);
    const uint64_t deadline_ns = ending == END_IF_DUE ? end.read_ns + patience_ns : UINT64_MAX;
    const bool should_end = ending != END_IF_DUE || ends_step(last_ns, totals->time_ns) ||
                            (is_due(last_ns, totals->time_ns, interval_ns) && !tracking->is_asked);

    if (should_end && claim_thread(tracking, deadline_ns)) {
        ask(tracking, totals, end, ending);
        /* A command that started before /proc/interrupts was read would lose its first ones. */
        if (ending != END_FIRST || tracking->target->tracking[BREAKDOWN_IRQS] == TRACKING_NAMED)
            await_answer(tracking, deadline_ns);
    }
    tracking->sampling_ns = 0;
    for (size_t i = 0; tracking->has_gains && i < totals->schema->reading_count; i++) {
        reading_accumulate(&totals->readings[i], &tracking->gains.readings[i]);
        tracking->gains.readings[i] = (struct reading){0};
    }
    tracking->has_gains = false;
    pthread_mutex_unlock(&tracking->lock);
}
