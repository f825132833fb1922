/*
 * The sampler holds the lock while it reads. The main thread takes it only to change the plan or a
 * setting, and never while it draws or writes. It reads the ring without the lock.
 */
#include "percore/collector/sampler.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hotplug.h"
#include "percore/base/number.h"
#include "percore/base/thread.h"
#include "percore/source/sources.h"
#include "reader_pool.h"

#define NEVER UINT64_MAX
#define ONLINE_PERIOD_NS (100 * NS_PER_MS)
/* CLOCK_BOOTTIME gains on CLOCK_MONOTONIC only while the machine is suspended. */
#define SHORTEST_SUSPEND_NS (500 * NS_PER_MS)

struct sampler {
    pthread_t thread;
    pthread_mutex_t lock;
    _Atomic uint32_t change_count; /* The sampler sleeps on this as a futex. */
    int wake_fd;
    _Atomic uint32_t flags;

    struct reader_pool *pool;
    struct plan *plan;
    struct ring *ring;
    struct tracking *tracking;
    struct snapshot totals;
    struct sampler_timing timing;
    uint64_t start_ns, end_ns;
    uint64_t scheduled_ns; /* the deadline of the last sample */
    struct sampler_counts counts;
    uint64_t maintenance_ns; /* when a dither, or a read that prevents a wrap, is next due */
    uint64_t woken_ns;       /* when SAMPLER_SAMPLED was last reported */
    int64_t slept_ns;        /* the lead of CLOCK_BOOTTIME; a time namespace can make it negative */
    atomic_bool stopping;

    struct hotplug hotplug;
    uint64_t online_read_ns;
};

static void notify(struct sampler *sampler, uint32_t flags)
{
    if (flags && !atomic_fetch_or(&sampler->flags, flags))
        eventfd_write(sampler->wake_fd, 1);
}

/* Samples come a little early or late, which must not delay a read by a whole interval. */
static bool is_due(uint64_t last_ns, uint64_t period_ns, uint64_t now_ns)
{
    return now_ns - last_ns >= period_ns - period_ns / 8;
}

static int64_t boot_time_lead_ns(uint64_t now_ns)
{
    struct timespec boot;

    clock_gettime(CLOCK_BOOTTIME, &boot);
    return boot.tv_sec * (int64_t)NS_PER_S + boot.tv_nsec - (int64_t)now_ns;
}

static bool has_resumed(struct sampler *sampler, uint64_t now_ns)
{
    const int64_t limit_ns = sampler->slept_ns + (int64_t)SHORTEST_SUSPEND_NS;

    if (boot_time_lead_ns(now_ns) < limit_ns)
        return false;

    /* We may only have been stopped between reading the two clocks, so read them again. */
    const int64_t lead_ns = boot_time_lead_ns(clock_now_ns());

    if (lead_ns >= limit_ns)
        sampler->slept_ns = lead_ns;
    return lead_ns >= limit_ns;
}

enum reads {
    READ_ALL,
    READ_DUE,         /* for a regular sample */
    READ_BEFORE_WRAP, /* between samples, only sources whose longest period is over */
    READ_SLEEPERS,    /* only sources that may sleep, which go before the first sample */
    READ_ALL_BUT_SLEEPERS,
};

static bool wants_read(const struct sampler *sampler, const struct plan_reader *slot,
                       enum reads which, uint64_t now_ns)
{
    const struct source *const source = slot->reader->source;

    if (which == READ_SLEEPERS || which == READ_ALL_BUT_SLEEPERS)
        return source->may_sleep == (which == READ_SLEEPERS);
    if (which == READ_ALL || is_due(slot->last_read_ns, source->longest_period_ns ?: NEVER, now_ns))
        return true;
    if (which == READ_BEFORE_WRAP)
        return false;

    /* Findings subtract one source from another, so all are read on one grid of time. */
    const uint64_t period_ns =
        slot->for_evidence ? sampler->timing.evidence_period_ns : source->shortest_period_ns;

    return !period_ns ||
           ((now_ns - sampler->start_ns) / period_ns > sampler->totals.time_ns / period_ns &&
            now_ns - slot->last_read_ns >= source->shortest_period_ns / 4);
}

struct read_job {
    const struct sampler *sampler;
    enum reads which;
    uint64_t now_ns;
    bool resumed;
    const struct cpuset *hotplugged;
    _Atomic uint32_t flags;
    uint64_t maintenance_ns[MOST_SHARDS];
};

/* Shards have no reading in common, so they need no lock. */
static void read_shard(void *argument, size_t shard)
{
    struct read_job *const job = argument;
    const struct plan *const plan = job->sampler->plan;
    struct read_context context = {.totals = job->sampler->totals.readings,
                                   .resumed = job->resumed,
                                   .hotplugged = job->hotplugged};
    uint64_t next_ns = NEVER;

    for (size_t i = 0; i < plan->readers_per_shard; i++) {
        struct plan_reader *const slot = &plan->readers[shard * plan->readers_per_shard + i];

        if (!slot->reader)
            continue;

        const struct source *const source = slot->reader->source;

        if (wants_read(job->sampler, slot, job->which, job->now_ns)) {
            /* The end of a command must not wait for hundreds of sleeps. */
            context.cancel =
                source->may_sleep && job->which == READ_DUE ? &job->sampler->stopping : NULL;
            source->read(slot->reader, &context);
            slot->last_read_ns = job->now_ns;
        }
        if (slot->reader->dither_ns && slot->reader->dither_ns <= job->now_ns)
            source->dither(slot->reader);
        next_ns = MIN(next_ns, slot->reader->dither_ns ?: NEVER);
        if (source->longest_period_ns)
            next_ns = MIN(next_ns, slot->last_read_ns + source->longest_period_ns);
    }
    job->maintenance_ns[shard] = next_ns;
    job->flags |=
        (context.lost ? SAMPLER_CPUS_CHANGED : 0) | (context.starved ? SAMPLER_STARVED : 0);
}

/*
 * A CPU's perf counters tell by themselves when it goes offline. So a sample of nothing else need
 * not ask the kernel, which would add a fifth to its cost.
 */
static bool must_ask_for_hotplug(const struct sampler *sampler, enum reads which, uint64_t now_ns)
{
    const struct plan *const plan = sampler->plan;

    if (which != READ_DUE || plan->schema->scope != SCOPE_SYSTEM || sampler->hotplug.some_offline ||
        tracking_is_on(sampler->tracking) ||
        is_due(sampler->online_read_ns, ONLINE_PERIOD_NS, now_ns))
        return true;
    for (const struct plan_reader *slot = plan->readers;
         slot < plan->readers + plan_reader_count(plan); slot++)
        if (slot->reader && slot->reader->source != &perf_source &&
            wants_read(sampler, slot, which, now_ns))
            return true;
    return false;
}

static uint32_t read_sources(struct sampler *sampler, enum reads which, uint64_t now_ns)
{
    const bool resumed = has_resumed(sampler, now_ns);
    const struct cpuset *const hotplugged =
        must_ask_for_hotplug(sampler, which, now_ns) ? hotplug_poll(&sampler->hotplug) : NULL;
    struct read_job job = {sampler,    resumed || hotplugged ? READ_ALL : which,
                           now_ns,     resumed,
                           hotplugged, .flags = hotplugged ? SAMPLER_CPUS_CHANGED : 0};

    if (hotplugged)
        tracking_note_hotplug(sampler->tracking, hotplugged);
    reader_pool_run(sampler->pool, sampler->plan->shard_count, read_shard, &job);
    sampler->maintenance_ns = NEVER;
    for (size_t shard = 0; shard < sampler->plan->shard_count; shard++)
        sampler->maintenance_ns = MIN(sampler->maintenance_ns, job.maintenance_ns[shard]);
    return job.flags;
}

/* The time must come from tracking_begin_sample. */
static uint32_t take_sample(struct sampler *sampler, enum interval_ending ending, uint64_t now_ns)
{
    static const enum reads reads[] = {[END_IF_DUE] = READ_DUE,
                                       [END_FIRST] = READ_ALL_BUT_SLEEPERS,
                                       [END_NOW] = READ_ALL,
                                       [END_LAST] = READ_ALL};
    const enum reads which = reads[ending];
    uint32_t flags = read_sources(sampler, which, now_ns);
    const uint64_t elapsed_ns = now_ns - sampler->start_ns - sampler->totals.time_ns;
    const bool reads_online = flags || which != READ_DUE || sampler->hotplug.some_offline ||
                              is_due(sampler->online_read_ns, ONLINE_PERIOD_NS, now_ns);

    if (reads_online)
        sampler->online_read_ns = now_ns;
    if (hotplug_add_presence(&sampler->hotplug, sampler->plan, &sampler->totals, elapsed_ns,
                             reads_online))
        flags |= SAMPLER_CPUS_CHANGED;
    sampler->totals.time_ns = now_ns - sampler->start_ns;
    tracking_sample(sampler->tracking, &sampler->totals, now_ns, ending,
                    sampler->timing.interval_ns);
    ring_write(sampler->ring, &sampler->totals);
    if (is_due(sampler->woken_ns, sampler->timing.wake_period_ns, now_ns)) {
        sampler->woken_ns = now_ns;
        flags |= SAMPLER_SAMPLED;
    }
    return flags;
}

/* A condition variable would make a second system call for each sample. */
static void sleep_until(struct sampler *sampler, uint64_t wake_ns)
{
    const struct timespec until = {(time_t)(wake_ns / NS_PER_S), (long)(wake_ns % NS_PER_S)};
    const uint32_t change_count = sampler->change_count;

    pthread_mutex_unlock(&sampler->lock);
    syscall(SYS_futex, &sampler->change_count, FUTEX_WAIT_BITSET_PRIVATE, change_count, &until,
            NULL, FUTEX_BITSET_MATCH_ANY);
    pthread_mutex_lock(&sampler->lock);
}

/* Call this with the lock held. */
static void wake(struct sampler *sampler)
{
    sampler->change_count++;
    syscall(SYS_futex, &sampler->change_count, FUTEX_WAKE_PRIVATE, 1);
}

static void *run(void *argument)
{
    struct sampler *const sampler = argument;

    pthread_mutex_lock(&sampler->lock);
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < sampler->end_ns && !sampler->stopping;) {
        const uint64_t interval_ns = sampler->timing.interval_ns;
        const uint64_t deadline_ns = sampler->scheduled_ns + interval_ns;
        const uint64_t wake_ns = MIN(MIN(deadline_ns, sampler->end_ns), sampler->maintenance_ns);

        if (now_ns < wake_ns) {
            sleep_until(sampler, wake_ns);
        } else if (now_ns < deadline_ns) {
            notify(sampler, read_sources(sampler, READ_BEFORE_WRAP, now_ns));
        } else {
            notify(sampler,
                   take_sample(sampler, END_IF_DUE, tracking_begin_sample(sampler->tracking)));

            /* Missed deadlines are skipped, so that late samples do not come in a burst. */
            const uint64_t missed =
                (MIN(clock_now_ns(), sampler->end_ns) - deadline_ns) / interval_ns;

            sampler->scheduled_ns = deadline_ns + missed * interval_ns;
            sampler->counts.taken++;
            sampler->counts.missed += missed;
        }
    }
    sampler->stopping = true;
    take_sample(sampler, END_LAST, tracking_begin_sample(sampler->tracking));
    notify(sampler, SAMPLER_FINISHED);
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static void start_readers(struct sampler *sampler, struct plan *plan)
{
    const struct plan *const old = sampler->plan;

    reader_pool_grow(sampler->pool, plan->shard_count);
    ring_reserve(sampler->ring, plan->schema);
    snapshot_set_schema(&sampler->totals, plan->schema);

    struct read_context context = {.totals = sampler->totals.readings};

    for (size_t i = 0; i < plan_reader_count(plan); i++) {
        struct reader *const reader = plan->readers[i].reader;

        if (reader)
            reader->source->start(reader,
                                  old && i < plan_reader_count(old) ? old->readers[i].reader : NULL,
                                  &context);
    }
    sampler->plan = plan;
    hotplug_watch(&sampler->hotplug, plan);
    tracking_follow_plan(sampler->tracking, plan);
}

/* The schema may still be changed here, because no snapshot of these groups is in the ring. */
static void start_groups(struct schema *schema, uint64_t time_ns)
{
    struct bound_group *const groups = (struct bound_group *)schema->groups;

    for (size_t i = 0; i < schema->group_count; i++)
        if (groups[i].since_ns == SINCE_NEXT_SNAPSHOT)
            groups[i].since_ns = time_ns;
}

static void sampler_free(struct sampler *sampler)
{
    if (sampler->wake_fd >= 0)
        close(sampler->wake_fd);
    hotplug_close(&sampler->hotplug);
    tracking_free(sampler->tracking);
    reader_pool_free(sampler->pool);
    snapshot_free(&sampler->totals);
    free(sampler);
}

struct sampler *sampler_start(struct plan *plan, struct ring *ring, struct tracking *tracking,
                              const struct sampler_timing *timing, struct error *error)
{
    struct sampler *const sampler = must_have(calloc(1, sizeof(*sampler)));

    pthread_mutex_init(&sampler->lock, NULL);
    sampler->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    const bool has_files =
        hotplug_open(&sampler->hotplug, plan->schema->machine) && sampler->wake_fd >= 0;
    const int cause = errno;

    sampler->pool = reader_pool_new();
    sampler->slept_ns = boot_time_lead_ns(clock_now_ns());
    sampler->ring = ring;
    sampler->tracking = tracking;
    sampler->timing = *timing;
    start_groups(plan->schema, 0);
    start_readers(sampler, plan);
    read_sources(sampler, READ_SLEEPERS, clock_now_ns());
    sampler->scheduled_ns = sampler->woken_ns = sampler->start_ns = tracking_begin_sample(tracking);
    sampler->end_ns = timing->duration_ns ? sampler->start_ns + timing->duration_ns : NEVER;
    notify(sampler,
           take_sample(sampler, END_FIRST, sampler->start_ns) & ~(uint32_t)SAMPLER_SAMPLED);
    ring_keep(ring, &sampler->totals);
    errno = cause;
    if (has_files && thread_start(&sampler->thread, "percore-sampler", run, sampler))
        return sampler;
    error_set(error, STATUS_UNMEASURABLE, "cannot start the sampler: %m");
    sampler_free(sampler);
    return NULL;
}

int sampler_fd(const struct sampler *sampler)
{
    return sampler->wake_fd;
}

uint32_t sampler_take_flags(struct sampler *sampler)
{
    eventfd_t count;

    eventfd_read(sampler->wake_fd, &count);
    return atomic_exchange(&sampler->flags, 0);
}

void sampler_switch(struct sampler *sampler, struct plan *plan, enum switch_snapshot snapshot)
{
    pthread_mutex_lock(&sampler->lock);

    uint32_t flags = snapshot == SNAPSHOT_BEFORE
                         ? take_sample(sampler, END_NOW, tracking_begin_sample(sampler->tracking))
                         : read_sources(sampler, READ_ALL, clock_now_ns());

    start_readers(sampler, plan);

    const uint64_t now_ns =
        snapshot == SNAPSHOT_AFTER ? tracking_begin_sample(sampler->tracking) : clock_now_ns();

    if (snapshot == SNAPSHOT_AFTER) {
        start_groups(plan->schema, now_ns - sampler->start_ns);
        flags |= take_sample(sampler, END_NOW, now_ns);
        ring_keep(sampler->ring, &sampler->totals);
    } else {
        flags |= read_sources(sampler, READ_ALL, now_ns);
    }
    if (snapshot != SNAPSHOT_NONE)
        sampler->scheduled_ns = now_ns;
    notify(sampler, flags & SAMPLER_CPUS_CHANGED);
    wake(sampler);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_interval(struct sampler *sampler, uint64_t interval_ns)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->timing.interval_ns = interval_ns;
    /* Deadlines that a shorter interval puts in the past were not missed. */
    sampler->scheduled_ns = MAX(sampler->scheduled_ns + interval_ns, clock_now_ns()) - interval_ns;
    wake(sampler);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_set_affinity(struct sampler *sampler, const struct cpuset *cpus)
{
    pthread_mutex_lock(&sampler->lock);
    if (!sampler->stopping)
        pthread_setaffinity_np(sampler->thread, sizeof(*cpus), (const cpu_set_t *)cpus);
    tracking_set_affinity(sampler->tracking, cpus);
    reader_pool_set_affinity(sampler->pool, cpus);
    pthread_mutex_unlock(&sampler->lock);
}

struct sampler_counts sampler_stop(struct sampler *sampler)
{
    sampler->stopping = true;
    pthread_mutex_lock(&sampler->lock);
    wake(sampler);
    pthread_mutex_unlock(&sampler->lock);
    pthread_join(sampler->thread, NULL);

    const struct sampler_counts counts = sampler->counts;

    sampler_free(sampler);
    return counts;
}
