/* The tracker that samples functions. doc/functions.md describes how it works. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "events.h"
#include "naming_thread.h"
#include "percore/base/heap.h"
#include "source/common.h"

/* A process's files can be reached through /proc only while it lives, so samples must not wait. */
#define DRAIN_PERIOD_NS (200 * NS_PER_MS)
/* Without a fork or a mapping for this long, all processes are old, and unlikely to end just now.
 */
#define CALM_NS (2 * NS_PER_S)

enum {
    USUAL_FREQUENCY_HZ = 999, /* It is out of step with timers of 1000 Hz. */
    EPOLL_BATCH = 64,
    FULL_BATCH_RECORDS = 2000,
};

struct profile_tracker {
    struct tracker tracker;
    struct sampled_events events;
    struct naming_thread *thread;
    int timer_fd;
    struct profile_batch batch;
    uint64_t changed_ns;   /* of the last record that was no sample */
    struct snapshot start; /* of the interval; empty before the first */
};

static void push_record(struct profile_batch *batch, struct profile_record record)
{
    record.serial = batch->record_count;
    *HEAP_PUSH(batch->records, batch->record_count) = record;
}

static void take_record(struct profile_tracker *self, uint32_t number, struct profile_record record)
{
    struct sampled_cpu *const cpu = &self->events.cpus[number];
    struct sampled_event *const event = sampled_cpu_find(cpu, record.event_id);

    if (record.kind != PROFILE_SAMPLE)
        self->changed_ns = MAX(self->changed_ns, record.time_ns);
    cpu->has_lost_records |= record.kind == PROFILE_LOSS;
    if (record.kind == PROFILE_THROTTLE && event)
        event->was_throttled = true;
    if (record.kind == PROFILE_SAMPLE && event) {
        ledger_add_sample(&event->ledger, record.period);
        record.cpu = number;
        record.counter = event->counter;
        record.is_out_of_mode =
            event->mode != MODE_ALL && (event->mode == MODE_KERNEL) != (record.mode == CODE_KERNEL);
    }
    if (record.kind == PROFILE_SAMPLE ? event && self->start.schema
                                      : record.kind != PROFILE_IGNORED)
        push_record(&self->batch, record);
}

/* Takes a ring's records up to a time. */
static void read_ring(struct profile_tracker *self, uint32_t number, uint64_t until_ns)
{
    struct mmap_ring *const ring = &self->events.cpus[number].ring;
    uint64_t words[PROFILE_RECORD_LIMIT_BYTES / sizeof(uint64_t)], last_ns = 0;

    mmap_ring_begin(ring);

    const uint64_t now_ns = clock_now_ns(), head = ring->head;
    /* The kernel reports a loss only with its next record, which may never come. */
    const bool is_full = ring->control->data_size - (head - ring->tail) < sizeof(words);

    for (uint64_t tail = ring->tail; mmap_ring_next(ring, words, sizeof(words));
         tail = ring->tail) {
        struct profile_record record = profile_record_decode(&self->batch.arena, words);

        /* Linux 6.12 may copy the time from another profiler's sample, which has another clock. */
        if (record.time_ns > now_ns || !record.time_ns)
            record.time_ns = last_ns;
        if (record.time_ns > until_ns) {
            ring->head = ring->tail = tail;
            continue;
        }
        last_ns = record.time_ns;
        take_record(self, number, record);
    }
    if (is_full)
        take_record(self, number, (struct profile_record){last_ns, .kind = PROFILE_LOSS});
}

static void read_rings(struct profile_tracker *self, uint64_t until_ns)
{
    for (uint32_t cpu = 0; cpu < self->events.cpu_count; cpu++)
        if (self->events.cpus[cpu].has_ring)
            read_ring(self, cpu, until_ns);
    self->batch.until_ns = until_ns;
}

/* While the thread is swamped, the kernel drops records, and the interval stays open. */
static void drain(struct tracker *tracker, struct breakdown_sum *sum)
{
    struct profile_tracker *const self = (struct profile_tracker *)tracker;
    struct epoll_event events[EPOLL_BATCH];
    const bool is_swamped = naming_thread_is_swamped(self->thread);
    uint64_t expiries;

    (void)sum;
    while (read(self->timer_fd, &expiries, sizeof(expiries)) > 0 ||
           epoll_wait(tracker->fd, events, EPOLL_BATCH, 0) == EPOLL_BATCH)
        continue;
    tracker->shortest_interval_ns = is_swamped ? INT64_MAX : 0;
    if (is_swamped || !self->start.schema)
        return;
    read_rings(self, tracker->drain_until_ns);
    if (self->batch.record_count >=
        (tracker->drain_until_ns < self->changed_ns + CALM_NS ? 1 : FULL_BATCH_RECORDS))
        naming_thread_give(self->thread, &self->batch);
}

static enum other_cause cause_of(const struct sampled_cpu *cpu, const struct sampled_event *event)
{
    if (cpu->has_lost_records)
        return OTHER_LOST;
    if (event->was_throttled)
        return OTHER_THROTTLED;
    return event->counter == KEY_TIME_NS && event->is_user_only ? OTHER_MODE : OTHER_UNSEEN;
}

/* Returns false if the event, or its twin that counts, never had a counter in the interval. */
static bool weigh(const struct profile_tracker *self, const struct interval_end *end,
                  uint32_t number, struct sampled_event *event, struct sample_weights *weights)
{
    const struct sampled_event before = *event;
    const struct snapshot *const now = end->snapshot;
    const uint64_t length_ns = now->time_ns - self->start.time_ns;

    sampled_event_read(event);

    const double late_ns = (double)(clock_now_ns() - end->clock_ns);
    const uint64_t running_ns = event->running_ns - before.running_ns;
    const double late_share = late_ns / (late_ns + (double)length_ns);

    if (event->counter == KEY_TIME_NS) {
        *weights = ledger_end_time(&event->ledger, (struct own_count){running_ns, late_share},
                                   length_ns, end->is_last && now->schema->scope == SCOPE_TASK);
        return true;
    }

    const uint32_t reading =
        now->schema->channels[event->counter - KEY_FIRST_CHANNEL].reading_of_cpu[number];
    const struct reading counted = reading == NO_READING
                                       ? (struct reading){0}
                                       : snapshot_difference(&self->start, now, reading);

    *weights = ledger_end_counts(&event->ledger,
                                 (struct own_count){event->count - before.count, late_share},
                                 (uint64_t)counted.count);
    return (running_ns || before.ledger.sampled) && counted.running_ns;
}

static void weigh_cpu(struct profile_tracker *self, const struct interval_end *end, uint32_t number)
{
    struct sampled_cpu *const cpu = &self->events.cpus[number];
    struct profile_batch *const batch = &self->batch;
    struct sample_weights weights;

    for (size_t i = 0; i < cpu->event_count; i++) {
        struct sampled_event *const it = &cpu->events[i];

        if (it->counter != SIDE_BAND && weigh(self, end, number, it, &weights)) {
            weights.cpu = number;
            weights.counter = it->counter;
            weights.cause = cause_of(cpu, it);
            weights.estimates = ESTIMATE_SAMPLED;
            if (it->was_throttled)
                weights.estimates |= ESTIMATE_THROTTLED;
            if (cpu->has_lost_records)
                weights.estimates |= ESTIMATE_INCOMPLETE;
            *ARENA_PUSH(&batch->arena, batch->weights, batch->weight_count) = weights;
        }
        it->was_throttled = false;
    }
    cpu->has_lost_records = false;
    sampled_cpu_close_leaving(cpu);
}

/* What was counted and sampled before the start belongs to no interval. */
static void start_event(struct sampled_event *event, uint64_t start_clock_ns)
{
    const bool is_time = event->counter == KEY_TIME_NS;
    struct own_count own = {0};

    if (event->enabled_clock_ns < start_clock_ns) {
        sampled_event_read(event);

        const uint64_t now_ns = clock_now_ns();

        own.gain = is_time ? event->running_ns : event->count;
        own.late_share =
            (double)(now_ns - start_clock_ns) / (double)(now_ns - event->enabled_clock_ns);
    }
    event->count = ledger_start(&event->ledger, own);
    event->running_ns = is_time ? event->count : 0;
}

static void start_events(const struct sampled_events *all, uint64_t start_clock_ns)
{
    for (const struct sampled_cpu *cpu = all->cpus; cpu < all->cpus + all->cpu_count; cpu++)
        for (size_t i = 0; i < cpu->event_count; i++)
            if (cpu->events[i].counter != SIDE_BAND)
                start_event(&cpu->events[i], start_clock_ns);
}

static void end_interval(struct tracker *tracker, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct profile_tracker *const self = (struct profile_tracker *)tracker;

    (void)sum;
    if (!end->snapshot)
        return;
    read_rings(self, end->clock_ns);
    if (self->start.schema) {
        for (uint32_t cpu = 0; cpu < self->events.cpu_count; cpu++)
            weigh_cpu(self, end, cpu);
        self->batch.cpu_count = self->events.cpu_count;
        self->batch.period = (struct period){self->start.time_ns, end->snapshot->time_ns};
        if (end->tasks && self->events.target->tracking[BREAKDOWN_TASKS] >= TRACKING_ON)
            self->batch.tasks = breakdown_copy(&self->batch.arena, end->tasks);
    } else {
        start_events(&self->events, end->clock_ns);
        self->changed_ns = end->clock_ns;
    }
    naming_thread_give(self->thread, &self->batch);
    snapshot_copy(&self->start, end->snapshot);
    if (end->is_last)
        naming_thread_finish(self->thread);
}

/* What cannot be opened now is tried again with the next plan, and is absent until then. */
static void replan(struct tracker *tracker, const struct tracker_context *context)
{
    sampled_events_follow(&((struct profile_tracker *)tracker)->events, context,
                          &(struct error){0});
}

static void close_tracker(struct tracker *tracker)
{
    struct profile_tracker *const self = (struct profile_tracker *)tracker;

    sampled_events_close(&self->events);
    if (self->thread)
        naming_thread_stop(self->thread);
    if (self->timer_fd >= 0)
        close(self->timer_fd);
    if (tracker->fd >= 0)
        close(tracker->fd);
    profile_batch_free(&self->batch);
    snapshot_free(&self->start);
    free(self);
}

/* The kernel lowers its limit by itself when sampling takes long. The default follows that. */
static bool choose_frequency(const struct target *target, uint32_t *frequency_hz,
                             struct error *error)
{
    int64_t limit_hz = INT32_MAX;

    sysfs_integer(&limit_hz, "/proc/sys/kernel/perf_event_max_sample_rate");
    *frequency_hz = target->frequency_hz ?: (uint32_t)MIN(USUAL_FREQUENCY_HZ, limit_hz);
    return *frequency_hz <= limit_hz ||
           error_set(error, STATUS_UNMEASURABLE,
                     "-F %u is above kernel.perf_event_max_sample_rate, which is %" PRId64,
                     *frequency_hz, limit_hz);
}

static bool start(struct profile_tracker *self, const struct tracker_context *context)
{
    const struct target *const target = context->target;
    const bool is_before_run = target->tracking[BREAKDOWN_FUNCTIONS] == TRACKING_NAMED;
    const struct timespec period = {.tv_nsec = DRAIN_PERIOD_NS};
    const struct profile_settings settings = {
        target->scope, target->tracking[BREAKDOWN_TASKS] >= TRACKING_ON,
        is_before_run && target->scope == SCOPE_SYSTEM, process_namespace_hides_tasks()};

    if (self->tracker.fd < 0 || self->timer_fd < 0 ||
        timerfd_settime(self->timer_fd, 0, &(struct itimerspec){period, period}, NULL) != 0 ||
        epoll_ctl(self->tracker.fd, EPOLL_CTL_ADD, self->timer_fd,
                  &(struct epoll_event){.events = EPOLLIN}) != 0 ||
        !(self->thread = naming_thread_start(settings, context->log, context->unfinished)))
        return error_set(context->error, STATUS_UNMEASURABLE, "%s", strerror(errno));
    return choose_frequency(target, &self->events.frequency_hz, context->error) &&
           sampled_events_follow(&self->events, context, context->error);
}

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    if (sysroot_is_set()) {
        error_set(context->error, STATUS_UNMEASURABLE, SYSROOT_OPENS_NOTHING);
        return NULL;
    }

    struct profile_tracker *const self = must_have(calloc(1, sizeof(*self)));

    self->tracker = (struct tracker){type, OF_ALL_OWNERS, .fd = epoll_create1(EPOLL_CLOEXEC)};
    self->events = (struct sampled_events){context->target, .epoll_fd = self->tracker.fd};
    self->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (start(self, context))
        return &self->tracker;
    close_tracker(&self->tracker);
    return NULL;
}

const struct tracker_type profile_tracker = {
    BREAKDOWN_FUNCTIONS, open_tracker,          replan, drain, end_interval,
    close_tracker,       .finishes_later = true};
