/* The tracker that follows context switches. doc/tracking.md describes how it works. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "accounting/schedule.h"
#include "accounting/task_files.h"
#include "consumer.h"
#include "pacing.h"
#include "percore/base/number.h"

/* The shares of a CPU that exact tracking may take, by default and for a named breakdown. */
#define USUAL_SHARE 0.008
#define NAMED_SHARE 0.04
/* What a sampler of the workload's groups adds to a switch. A timer must be set at each. */
#define SWITCH_SAMPLER_COST_NS 500.0
#define TIMER_SAMPLER_COST_NS 3000.0

/*
 * /proc shows nothing of threads that have ended, so it is also polled within a long
 * interval. Both periods are a little longer than a usual interval, which then needs no poll.
 */
#define BUSY_POLL_NS (125 * NS_PER_MS)
#define CALM_POLL_NS (1250 * NS_PER_MS)

enum {
    USUAL_RING_BYTES = 256 << 10,
    NAMED_RING_BYTES = 1 << 20,
    SMALLEST_RING_BYTES = 64 << 10,
    ALL_RINGS_BYTES = 16 << 20,
    /* Without rights to whole CPUs, the counters' own rings need locked memory too. */
    WORKLOAD_RING_BYTES = 128 << 10,
};

struct switches {
    struct tracker tracker;
    struct consumer consumer;
    struct pacing pacing;
    struct cpuset watched;
    bool is_named;
    int poll_timer_fd; /* or -1 */
    uint64_t polled_ns;
    uint32_t polled_serial; /* task_table.last_serial at the last poll */
};

static bool is_user_time(const struct channel *channel)
{
    static const char *const names[] = {"proc.user", "process.user", "cgroup.user"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(channel->name, names[i]) == 0)
            return true;
    return false;
}

/* Gives a CPU the mode that it should have. Returns false if its events cannot be opened. */
static bool update_mode(struct switches *switches, struct cpu_account *cpu)
{
    struct consumer *const consumer = &switches->consumer;
    const enum cpu_mode mode =
        cpuset_has(&switches->watched, cpu->number)
            ? pacing_mode(&switches->pacing, &consumer->accounting, cpu->number)
            : CPU_UNWATCHED;

    if (cpu->change_ns || mode == cpu->mode)
        return true;

    /* The workload's events are open from the start, and may be waiting for its exec. */
    const uint64_t change_ns = consumer->accounting.is_cpu_wide || cpu->mode != CPU_UNWATCHED
                                   ? rings_set_mode(&consumer->rings, cpu->number, mode)
                                   : clock_now_ns();

    if (!change_ns)
        return false;
    cpu_counts_set_sampled(&consumer->cpu_counts[cpu->number], mode != CPU_SAMPLED);
    schedule_change_mode(cpu, mode, change_ns);
    return true;
}

static bool update_modes(struct switches *switches)
{
    struct accounting *const accounting = &switches->consumer.accounting;
    const bool polled = accounting->cpus[0].mode == CPU_POLLED && !accounting->cpus[0].change_ns;
    bool works = true;

    for (size_t i = 0; i < accounting->cpu_count; i++)
        works &= update_mode(switches, &accounting->cpus[i]);
    if (polled && works && !switches->pacing.has_storm)
        polling_find_running(accounting);
    return works;
}

static void arm_poll_timer(struct switches *switches)
{
    const struct consumer *const consumer = &switches->consumer;
    const uint32_t serial = consumer->accounting.tasks.last_serial;
    const uint64_t now_ns = consumer->merge.until_ns;
    /* An early poll is worth its cost if a task is likely to start before it. */
    const bool starts_tasks =
        serial - switches->polled_serial >= MAX((now_ns - switches->polled_ns) / BUSY_POLL_NS, 1);
    const bool is_busy =
        switches->is_named || switches->pacing.has_storm || starts_tasks || !switches->polled_ns;
    const uint64_t length_ns = is_busy ? BUSY_POLL_NS : CALM_POLL_NS;
    const struct itimerspec once = {
        .it_value = {(time_t)(length_ns / NS_PER_S), (long)(length_ns % NS_PER_S)}};

    for (size_t i = 0; i < consumer->accounting.cpu_count && switches->pacing.has_storm; i++)
        cpu_counts_start_burst(&consumer->cpu_counts[i], &consumer->accounting.cpus[i]);
    timerfd_settime(switches->poll_timer_fd, 0, &once, NULL);
    switches->polled_serial = serial;
    switches->polled_ns = now_ns;
}

/* Returns whether a storm has begun. */
static bool pace(struct switches *switches, uint64_t time_ns, bool has_polled)
{
    struct consumer *const consumer = &switches->consumer;
    struct pacing *const pacing = &switches->pacing;
    const size_t storms_before = pacing->storm_count;

    pacing->sampler_cost_ns = 0;
    if (consumer->thread_counts.has_samplers)
        pacing->sampler_cost_ns =
            consumer->accounting.is_cpu_wide ? SWITCH_SAMPLER_COST_NS : TIMER_SAMPLER_COST_NS;
    pacing_judge(pacing, &consumer->accounting, &consumer->rings, time_ns, has_polled);
    update_modes(switches);
    if (pacing->has_storm)
        thread_counts_stop_sampling(&consumer->thread_counts);
    consumer->polling.wants_baselines |= pacing->storm_count > storms_before;
    return pacing->storm_count > storms_before;
}

static void follow_groups(struct consumer *consumer, const struct tracker_context *context)
{
    struct accounting *const accounting = &consumer->accounting;

    for (size_t i = 0; i < accounting->cpu_count; i++)
        accounting->cpus[i].channel_count = 0;
    if (context->level < TRACKING_ON)
        return;
    if (context->target->scope == SCOPE_TASK) {
        thread_counts_add(&consumer->thread_counts, accounting, &consumer->rings, context);
        return;
    }
    for (size_t i = 0; i < context->taps.count; i++) {
        const struct perf_tap *const tap = context->taps.items[i];
        const uint32_t cpu = (uint32_t)tap->where.cpu;

        if (cpu < accounting->cpu_count)
            cpu_counts_add(&consumer->cpu_counts[cpu], accounting, tap, context->schema);
    }
}

static void take_context(struct switches *switches, const struct tracker_context *context)
{
    struct consumer *const consumer = &switches->consumer;
    struct accounting *const accounting = &consumer->accounting;

    switches->watched = (struct cpuset){0};
    consumer->polling.is_partial = false;
    for (uint32_t i = 0; i < accounting->cpu_count; i++) {
        const bool is_watched = consumer->rings.cpus[i].is_open &&
                                (!accounting->is_cpu_wide || cpuset_has(&context->watched, i));

        accounting->cpus[i].is_online = cpuset_has(&context->online, i);
        if (is_watched)
            cpuset_add(&switches->watched, i);
        consumer->polling.is_partial |= accounting->cpus[i].is_online && !is_watched;
    }
    consumer->polling.wants_modes =
        context->level >= TRACKING_ON && schema_shows_channel(context->schema, is_user_time);
    consumer->polling.wants_cgroups =
        context->level >= TRACKING_ON || context->target->scope == SCOPE_CGROUP;
    consumer->polling.has_idle_ticks = !context->schema->machine->lxcfs.covers_stat;
    switches->is_named = context->level == TRACKING_NAMED;
    switches->pacing.share = switches->is_named ? NAMED_SHARE : USUAL_SHARE;
}

static void close_tracker(struct tracker *tracker)
{
    struct switches *const switches = (struct switches *)tracker;

    if (switches->poll_timer_fd >= 0)
        close(switches->poll_timer_fd);
    consumer_free(&switches->consumer);
    free(switches->pacing.cpus);
    free(switches);
}

static bool open_rings(struct consumer *consumer, const struct tracker_context *context)
{
    const struct target *const target = context->target;
    struct cpuset all = {0};

    for (uint32_t cpu = 0; cpu < consumer->accounting.cpu_count; cpu++)
        cpuset_add(&all, cpu);
    if (!consumer->accounting.is_cpu_wide)
        return target->scope == SCOPE_TASK && !target->on_any_cpu &&
               context->level >= TRACKING_ON && rings_open(&consumer->rings, &all) &&
               rings_follow_workload(&consumer->rings, target);
    return rings_open(&consumer->rings, &context->online);
}

static struct tracker *try_to_open(const struct tracker_type *type,
                                   const struct tracker_context *context, bool is_cpu_wide)
{
    struct switches *const switches = must_have(calloc(1, sizeof(*switches)));
    struct consumer *const consumer = &switches->consumer;
    const uint32_t cpu_count = (uint32_t)context->schema->machine->cpu_limit;
    const size_t wanted_bytes =
        MIN(context->level == TRACKING_NAMED ? NAMED_RING_BYTES : USUAL_RING_BYTES,
            MAX(ALL_RINGS_BYTES / MAX(cpuset_count(&context->online), 1), SMALLEST_RING_BYTES));
    bool works = consumer_init(consumer, context->target, cpu_count,
                               is_cpu_wide ? wanted_bytes : MIN(wanted_bytes, WORKLOAD_RING_BYTES));

    switches->tracker =
        (struct tracker){type, is_cpu_wide ? OF_ALL_OWNERS : OF_OWNER(OWNER_WORKLOAD),
                         .fd = consumer->rings.epoll_fd};
    switches->poll_timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    rings_watch(&consumer->rings, switches->poll_timer_fd);
    switches->pacing.cpus = must_have(calloc(cpu_count, sizeof(*switches->pacing.cpus)));
    consumer->accounting.is_cpu_wide = consumer->rings.is_cpu_wide = is_cpu_wide;
    consumer->accounting.hides_tasks = is_cpu_wide && process_namespace_hides_tasks();
    works = works && open_rings(consumer, context);
    if (works) {
        /* Forks are being recorded, so no task can slip through between the scan and the start. */
        take_context(switches, context);
        polling_scan_if_due(&consumer->polling, &consumer->accounting);
        if (!is_cpu_wide && !context->target->held)
            polling_find_running(&consumer->accounting);
        pacing_judge(&switches->pacing, &consumer->accounting, &consumer->rings, clock_now_ns(),
                     true);
        works = update_modes(switches);
    }
    if (!works) {
        close_tracker(&switches->tracker);
        return NULL;
    }
    follow_groups(consumer, context);
    return &switches->tracker;
}

static struct tracker *open_tracker(const struct tracker_type *type,
                                    const struct tracker_context *context)
{
    if (sysroot_is_set() || context->target->passive || !process_ids_are_ours())
        return NULL;
    return try_to_open(type, context, true) ?: try_to_open(type, context, false);
}

/*
 * Returns the CPUs whose events have ended, because they went offline. The last record of such a
 * CPU is from the thread that took it down, so a quick search may leave out the idle ones.
 */
static struct cpuset find_stopped(const struct consumer *consumer, bool is_thorough)
{
    const struct rings *const rings = &consumer->rings;
    struct cpuset stopped = {0};

    for (uint32_t i = 0; i < rings->cpu_count && rings->is_cpu_wide; i++) {
        const struct cpu_account *const cpu = &consumer->accounting.cpus[i];
        const bool may_be =
            is_thorough || (cpu->mode != CPU_UNWATCHED && cpu->running != &cpu->idle);

        if (may_be && rings->cpus[i].is_open && rings->cpus[i].online_stamp != cpu_online_stamp(i))
            cpuset_add(&stopped, i);
    }
    return stopped;
}

static void reopen_rings(struct consumer *consumer, const struct cpuset *stopped,
                         const struct cpuset *online)
{
    struct accounting *const accounting = &consumer->accounting;

    CPUSET_EACH(cpu, stopped) {
        rings_close_cpu(&consumer->rings, cpu);
        schedule_change_mode(&accounting->cpus[cpu], CPU_UNWATCHED, consumer->merge.until_ns);
        schedule_apply_mode(accounting, &accounting->cpus[cpu], consumer->merge.until_ns);
    }
    /* A CPU that has come back may have started or renamed tasks. */
    CPUSET_EACH(cpu, online)
        accounting->tasks.losses +=
            cpu < accounting->cpu_count && !consumer->rings.cpus[cpu].is_open;
    rings_open(&consumer->rings, online);
}

static void replan(struct tracker *tracker, const struct tracker_context *context)
{
    struct switches *const switches = (struct switches *)tracker;
    struct consumer *const consumer = &switches->consumer;
    struct accounting *const accounting = &consumer->accounting;
    const struct cpuset stopped = find_stopped(consumer, true);

    consumer_advance(consumer, clock_now_ns(), &stopped);
    for (size_t i = 0; i < accounting->cpu_count; i++)
        cpu_counts_leave(&consumer->cpu_counts[i], accounting, &accounting->cpus[i],
                         &context->taps);
    /* Inherited groups learn who ran from one flush, and what they then charge needs another. */
    consumer_flush(consumer, context->sum);
    thread_counts_leave(&consumer->thread_counts, accounting, &context->taps);
    consumer_flush(consumer, context->sum);
    if (!consumer->thread_counts.group_count)
        accounting_free_notes(accounting);
    if (accounting->is_cpu_wide)
        reopen_rings(consumer, &stopped, &context->online);
    take_context(switches, context);
    follow_groups(consumer, context);
    update_modes(switches);
}

static void drain(struct tracker *tracker, struct breakdown_sum *sum)
{
    struct switches *const switches = (struct switches *)tracker;
    struct consumer *const consumer = &switches->consumer;
    uint64_t expiries = 0;

    consumer_read(consumer, tracker->drain_until_ns);

    const bool is_poll_due = read(switches->poll_timer_fd, &expiries, sizeof(expiries)) > 0;
    const bool has_new_storm = pace(switches, tracker->drain_until_ns, false);

    if (!is_poll_due && !has_new_storm && !consumer_is_full(consumer))
        return;

    const struct cpuset stopped = find_stopped(consumer, false);

    consumer_advance(consumer, tracker->drain_until_ns, &stopped);
    consumer_flush(consumer, sum);
    if (is_poll_due && !has_new_storm)
        pace(switches, tracker->drain_until_ns, true);
    if (is_poll_due || has_new_storm)
        arm_poll_timer(switches);
}

static void end_interval(struct tracker *tracker, const struct interval_end *end,
                         struct breakdown_sum *sum)
{
    struct switches *const switches = (struct switches *)tracker;

    consumer_end_interval(&switches->consumer, end, sum);
    if (end->is_last)
        return;
    pace(switches, end->clock_ns, true);
    arm_poll_timer(switches);
}

const struct tracker_type switch_tracker = {BREAKDOWN_TASKS, open_tracker, replan,
                                            drain,           end_interval, .close = close_tracker};
