#include "percore/collector/tracking.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/thread.h"
#include "percore/source/perf/tap.h"
#include "percore/source/sources.h"
#include "percore/source/tracked.h"
#include "percore/source/tracker.h"

/* Findings need half a second of evidence, so a short run is spared the cost of their trackers. */
#define LATE_START_MS 100

/* A tracker takes on only those whom the earlier ones of its kind have left. */
static const struct tracker_type *const types[] = {&switch_tracker, &proc_tracker, &cgroup_tracker,
                                                   &irq_tracker};

/* The breakdown of one kind that is being filled. */
struct open_breakdown {
    struct breakdown_sum *sum; /* NULL if no tracker of the kind is open */
    bool was_tried, has_started;
    uint64_t from_ns;
};

struct tracking {
    const struct target *target;
    struct breakdown_log *log;
    pthread_t thread;
    bool has_thread;
    int wake_fd;
    const struct plan *plan; /* Only the sampler uses it, or the main thread while that waits. */

    pthread_mutex_t work; /* It is held during the trackers' callbacks, and guards the following. */
    enum tracking_level levels[BREAKDOWN_KIND_COUNT];
    struct tracker_context context;
    struct arena context_arena;
    struct tracker *trackers[COUNT_OF(types)];
    struct open_breakdown breakdowns[BREAKDOWN_KIND_COUNT];
    bool is_late; /* The run has lasted long enough for findings. */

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

static bool is_wanted(const struct tracking *tracking, enum breakdown_kind kind)
{
    const enum tracking_level level = tracking->levels[kind];

    if (kind == BREAKDOWN_TASKS && level && tracked_is_shown(tracking->context.schema))
        return true;
    return level >= (tracking->is_late ? TRACKING_FOR_FINDINGS : TRACKING_ON);
}

static struct tracker_context context_for(const struct tracking *tracking, size_t index)
{
    struct tracker_context context = tracking->context;

    context.level = tracking->levels[types[index]->kind];
    context.sum = tracking->breakdowns[types[index]->kind].sum;
    context.untracked_owners = OF_ALL_OWNERS;
    for (size_t i = 0; i < index; i++)
        if (tracking->trackers[i] && types[i]->kind == types[index]->kind)
            context.untracked_owners &= ~tracking->trackers[i]->owners;
    return context;
}

static void open_trackers(struct tracking *tracking)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        struct open_breakdown *const breakdown = &tracking->breakdowns[kind];

        if (breakdown->was_tried || !is_wanted(tracking, kind))
            continue;
        breakdown->was_tried = true;
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            const struct tracker_context context = context_for(tracking, i);

            if (types[i]->kind != kind || !context.untracked_owners)
                continue;
            tracking->trackers[i] = types[i]->open(types[i], &context);
            if (tracking->trackers[i] && !breakdown->sum)
                breakdown->sum = breakdown_sum_new(kind, STORED_KEY_LIMIT);
        }
    }
}

/* Ends the interval of one kind. Returns its sum, or NULL if the kind has only now started. */
static struct breakdown_sum *end_breakdown(struct tracking *tracking, enum breakdown_kind kind,
                                           const struct interval_end *end, uint64_t time_ns)
{
    struct open_breakdown *const open = &tracking->breakdowns[kind];
    struct breakdown_sum *const sum = open->sum;
    const struct period period = {open->from_ns, time_ns};
    const bool had_started = open->has_started;

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (tracking->trackers[i] && types[i]->kind == kind)
            types[i]->end_interval(tracking->trackers[i], end, sum);
    *open = (struct open_breakdown){breakdown_sum_new(kind, STORED_KEY_LIMIT), true, true, time_ns};
    if (had_started) {
        breakdown_sum_append(
            sum, &(struct breakdown){kind, period, .watched_ns = period.to_ns - period.from_ns});
        return sum;
    }
    breakdown_sum_free(sum);
    return NULL;
}

static bool may_end(const struct tracking *tracking, enum breakdown_kind kind)
{
    const struct open_breakdown *const open = &tracking->breakdowns[kind];
    uint64_t shortest_ns = 1;

    for (size_t i = 0; i < COUNT_OF(types) && tracking->ending == END_IF_DUE; i++)
        if (tracking->trackers[i] && types[i]->kind == kind)
            shortest_ns = MAX(shortest_ns, tracking->trackers[i]->shortest_interval_ns);
    return open->sum &&
           (!open->has_started || tracking->asked.time_ns >= open->from_ns + shortest_ns);
}

static void answer(struct tracking *tracking)
{
    struct interval_end end = tracking->end;
    struct breakdown_sum *sums[BREAKDOWN_KIND_COUNT] = {0};
    const uint64_t time_ns = tracking->asked.time_ns;

    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        if (may_end(tracking, kind))
            sums[kind] = end_breakdown(tracking, kind, &end, time_ns);
        if (!sums[kind])
            continue;

        const struct breakdown *const breakdown = breakdown_sum_result(sums[kind]);

        breakdown_log_append(tracking->log, breakdown);
        if (kind == BREAKDOWN_TASKS)
            end.tasks = breakdown;
    }
    pthread_mutex_lock(&tracking->lock);
    if (end.tasks)
        tracked_add(&tracking->gains, end.tasks);
    tracking->has_gains |= end.tasks != NULL;
    tracking->is_asked = false;
    pthread_cond_broadcast(&tracking->answered);
    pthread_mutex_unlock(&tracking->lock);
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        breakdown_sum_free(sums[kind]);
}

/* Opens the trackers that only findings need. Their first interval starts between two samples. */
static void start_late(struct tracking *tracking, uint64_t start_clock_ns)
{
    tracking->is_late = true;
    open_trackers(tracking);

    const uint64_t now_ns = clock_now_ns();
    const struct interval_end start = {.clock_ns = now_ns, .read_ns = now_ns};

    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        if (tracking->breakdowns[kind].sum && !tracking->breakdowns[kind].has_started)
            end_breakdown(tracking, kind, &start, start.clock_ns - start_clock_ns);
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
    struct pollfd fds[COUNT_OF(types) + 1];
    eventfd_t count;

    for (size_t i = 0; i < COUNT_OF(types); i++)
        fds[i] = (struct pollfd){tracking->trackers[i] ? tracking->trackers[i]->fd : -1, POLLIN, 0};
    fds[COUNT_OF(types)] = (struct pollfd){tracking->wake_fd, POLLIN, 0};
    pthread_mutex_unlock(&tracking->work);
    poll(fds, COUNT_OF(fds), timeout_ms);
    pthread_mutex_lock(&tracking->work);
    if (fds[COUNT_OF(types)].revents)
        eventfd_read(tracking->wake_fd, &count);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!fds[i].revents)
            continue;
        tracking->trackers[i]->drain_until_ns = settled_ns(tracking);
        types[i]->drain(tracking->trackers[i], tracking->breakdowns[types[i]->kind].sum);
    }
}

static void *run(void *argument)
{
    struct tracking *const tracking = argument;
    uint64_t start_clock_ns = 0; /* that of the run, once the sampler has told it */

    pthread_mutex_lock(&tracking->work);
    for (;;) {
        wait_and_drain(tracking, start_clock_ns && !tracking->is_late ? LATE_START_MS : -1);
        pthread_mutex_lock(&tracking->lock);

        const bool is_asked = tracking->is_asked, is_stopping = tracking->is_stopping;

        pthread_mutex_unlock(&tracking->lock);
        if (is_stopping)
            break;
        if (is_asked) {
            start_clock_ns = tracking->end.clock_ns - tracking->asked.time_ns;
            answer(tracking);
        }
        if (start_clock_ns && !tracking->is_late &&
            clock_now_ns() >= start_clock_ns + LATE_START_MS * NS_PER_MS)
            start_late(tracking, start_clock_ns);
    }
    pthread_mutex_unlock(&tracking->work);
    return NULL;
}

struct tracking *tracking_new(const struct target *target, struct breakdown_log *log)
{
    struct tracking *const tracking = must_have(calloc(1, sizeof(*tracking)));
    pthread_condattr_t monotonic;

    tracking->target = target;
    memcpy(tracking->levels, target->tracking, sizeof(tracking->levels));
    tracking->log = log;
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
        eventfd_write(tracking->wake_fd, 1);
        pthread_join(tracking->thread, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (tracking->trackers[i])
            types[i]->close(tracking->trackers[i]);
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        breakdown_sum_free(tracking->breakdowns[kind].sum);
    if (tracking->wake_fd >= 0)
        close(tracking->wake_fd);
    arena_free(&tracking->context_arena);
    snapshot_free(&tracking->asked);
    snapshot_free(&tracking->gains);
    free(tracking);
}

static const struct reader *perf_reader_at(const struct plan *plan, size_t index)
{
    const struct reader *const reader = plan->readers[index].reader;

    return reader && reader->source == &perf_source ? reader : NULL;
}

static void hold_taps(const struct plan *plan)
{
    for (size_t i = 0; plan && i < plan_reader_count(plan); i++)
        if (perf_reader_at(plan, i))
            perf_reader_hold(perf_reader_at(plan, i));
}

static struct tracker_context context_of_plan(struct arena *arena, const struct target *target,
                                              const struct plan *plan)
{
    const struct schema *const schema = plan->schema;
    const struct cpuset measured = cpuset_from_list(&schema->measured);
    struct tracker_context context = {
        target, schema, .online = cpuset_difference(&schema->machine->online, &plan->offline),
        .watched = cpuset_union(&measured, &plan->followed)};

    CPUSET_EACH(cpu, &schema->pinned) {
        const struct cpuset core = machine_domain_cpus(schema->machine, DOMAIN_CORE, cpu);

        context.watched = cpuset_union(&context.watched, &core);
    }
    for (size_t i = 0; i < plan_reader_count(plan); i++)
        if (perf_reader_at(plan, i))
            perf_reader_list_taps(perf_reader_at(plan, i), arena, &context.taps);
    return context;
}

static bool needs_thread(const struct tracking *tracking)
{
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        if (tracking->breakdowns[kind].sum || tracking->levels[kind] == TRACKING_FOR_FINDINGS)
            return true;
    return false;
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
    hold_taps(tracking->plan); /* These are the final values of the groups that leave. */
    tracking->plan = plan;
    arena_free(&tracking->context_arena);
    tracking->context = context_of_plan(&tracking->context_arena, tracking->target, plan);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const struct tracker_context context = context_for(tracking, i);

        if (tracking->trackers[i] && types[i]->replan)
            types[i]->replan(tracking->trackers[i], &context);
    }
    open_trackers(tracking);
    if (!tracking->has_thread && needs_thread(tracking)) {
        tracking->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        tracking->has_thread = tracking->wake_fd >= 0 &&
                               thread_start(&tracking->thread, "percore-tracker", run, tracking);
    } else if (tracking->has_thread) {
        eventfd_write(tracking->wake_fd, 1); /* It must poll the new trackers too. */
    }
    pthread_mutex_unlock(&tracking->work);
}

void tracking_set_affinity(struct tracking *tracking, const struct cpuset *cpus)
{
    if (tracking->has_thread)
        pthread_setaffinity_np(tracking->thread, sizeof(*cpus), (const cpu_set_t *)cpus);
}

bool tracking_has(struct tracking *tracking, enum breakdown_kind kind)
{
    pthread_mutex_lock(&tracking->work);

    const bool has = tracking->breakdowns[kind].sum;

    pthread_mutex_unlock(&tracking->work);
    return has;
}

void tracking_raise(struct tracking *tracking, enum breakdown_kind kind, enum tracking_level level)
{
    pthread_mutex_lock(&tracking->work);
    tracking->levels[kind] = level;
    pthread_mutex_unlock(&tracking->work);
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
    hold_taps(tracking->plan);
    tracking->asked_hotplugged = tracking->hotplugged;
    end.snapshot = &tracking->asked;
    end.hotplugged = &tracking->asked_hotplugged;
    end.is_last = ending == END_LAST;
    tracking->end = end;
    tracking->ending = ending;
    tracking->is_asked = true;
    eventfd_write(tracking->wake_fd, 1);
}

static void await_answer(struct tracking *tracking, uint64_t deadline_ns)
{
    const struct timespec until = {(time_t)(deadline_ns / NS_PER_S),
                                   (long)(deadline_ns % NS_PER_S)};

    while (tracking->is_asked &&
           pthread_cond_timedwait(&tracking->answered, &tracking->lock, &until) == 0)
        continue;
}

void tracking_sample(struct tracking *tracking, struct snapshot *totals, uint64_t clock_ns,
                     enum interval_ending ending, uint64_t patience_ns)
{
    if (!tracking->has_thread)
        return;

    const struct interval_end end = {clock_ns, .read_ns = clock_now_ns()};

    pthread_mutex_lock(&tracking->lock);

    const uint64_t last_ns = tracking->asked.time_ns;
    const bool is_due = totals->time_ns / BREAKDOWN_PERIOD_NS > last_ns / BREAKDOWN_PERIOD_NS &&
                        totals->time_ns - last_ns >= BREAKDOWN_PERIOD_NS * 7 / 8;

    if (ending != END_IF_DUE)
        await_answer(tracking, UINT64_MAX);
    if (!tracking->is_asked && (is_due || ending != END_IF_DUE)) {
        ask(tracking, totals, end, ending);
        if (ending != END_FIRST)
            await_answer(tracking, ending == END_IF_DUE ? end.read_ns + patience_ns : UINT64_MAX);
    }
    tracking->sampling_ns = 0;
    for (size_t i = 0; tracking->has_gains && i < totals->schema->reading_count; i++) {
        reading_accumulate(&totals->readings[i], &tracking->gains.readings[i]);
        tracking->gains.readings[i] = (struct reading){0};
    }
    tracking->has_gains = false;
    pthread_mutex_unlock(&tracking->lock);
}
