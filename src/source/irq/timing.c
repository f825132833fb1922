#include "timing.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "percore/source/perf/event.h"
#include "source/common.h"
#include "source/perf/mmap_ring.h"
#include "source/tracepoint/hold.h"
#include "tracepoints.h"

enum {
    RING_BYTES = 128 * 1024,
    WAKEUP_BYTES = 16 * 1024,
    RECORD_BYTES = 32, /* the usual size */
    /* A CPU may write a record in each such time. One costs it up to 1 µs. */
    RECORD_SPACING_NS = 200 * 1000,
    /* A CPU that has been quiet may write the records of this much time at once. */
    SAVED_LIMIT_NS = 100 * 1000 * 1000,
    /* /proc and the rings are read one after the other, so their counts may differ a little. */
    TOLERATED_COUNT = 2,
    TOLERATED_PER_COUNT = 100,
};

/* The tracepoints of one CPU are a perf group, so that they are switched at the same moment. */
struct cpu_timing {
    uint64_t online_stamp;
    struct mmap_ring ring; /* Its event leads the group. */
    int *fds;
    size_t fd_count;
    bool is_on;
    bool has_gap, had_gap; /* Records are missing from this interval, and from the last. */
    uint64_t drained_ns;
    uint64_t paid_until_ns; /* The records so far use up the CPU's allowance until this time. */
    struct durations durations;
};

struct irq_timing {
    struct arena arena;
    struct irq_tracepoints tracepoints;
    int epoll_fd, timer_fd;
    struct cpu_timing **cpus; /* by CPU; NULL where nothing is timed */
    uint32_t cpu_limit;
};

static void close_cpu(struct cpu_timing *cpu)
{
    if (!cpu)
        return;
    for (size_t i = 0; i < cpu->fd_count; i++)
        close(cpu->fds[i]);
    mmap_ring_close(&cpu->ring);
    durations_free(&cpu->durations);
    free(cpu->fds);
    free(cpu);
}

static struct perf_event_attr attributes(uint64_t id, bool leads)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_TRACEPOINT,
        .config = id,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
        .disabled = leads,
        .watermark = 1,
        .wakeup_watermark = WAKEUP_BYTES,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static bool add_member(struct cpu_timing *cpu, uint32_t number, uint64_t id)
{
    struct perf_event_attr attr = attributes(id, false);
    const int fd =
        perf_open_attr(&attr, &(struct perf_location){.pid = -1, .cpu = (int)number}, cpu->ring.fd);

    if (fd >= 0)
        cpu->fds[cpu->fd_count++] = fd;
    return fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring.fd) == 0;
}

static void switch_cpu(struct cpu_timing *cpu, bool is_on)
{
    ioctl(cpu->ring.fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    cpu->is_on = is_on;
    cpu->has_gap |= is_on;
    cpu->drained_ns = clock_now_ns();
}

/* A failure gives NULL and sets errno. */
static struct cpu_timing *open_cpu(const struct irq_timing *timing, uint32_t number)
{
    const struct irq_tracepoints *const tracepoints = &timing->tracepoints;
    struct perf_event_attr attr = attributes(tracepoints->items[0].id, true);
    struct mmap_ring ring = {0};

    if (!mmap_ring_open(&ring, &attr, number, MAX(RING_BYTES / (size_t)getpagesize(), 1)))
        return NULL;

    struct cpu_timing *const cpu = must_have(calloc(1, sizeof(*cpu)));
    struct epoll_event wanted = {.events = EPOLLIN};
    bool is_open = epoll_ctl(timing->epoll_fd, EPOLL_CTL_ADD, ring.fd, &wanted) == 0;

    *cpu = (struct cpu_timing){cpu_online_stamp(number), ring,
                               .fds = must_have(calloc(MAX(tracepoints->count, 1), sizeof(int)))};
    for (size_t i = 1; is_open && i < tracepoints->count; i++)
        is_open = add_member(cpu, number, tracepoints->items[i].id);
    if (is_open) {
        switch_cpu(cpu, true);
        return cpu;
    }

    const int cause = errno;

    epoll_ctl(timing->epoll_fd, EPOLL_CTL_DEL, ring.fd, NULL);
    close_cpu(cpu);
    errno = cause;
    return NULL;
}

static struct availability explain_failure(void)
{
    return is_refusal(errno) ? availability_denied("tracepoint records need root", remedy_sudo)
                             : availability_unsupported(strerror(errno));
}

struct availability irq_timing_follow(struct irq_timing *timing,
                                      const struct tracker_context *context)
{
    const struct cpuset wanted = cpuset_intersection(&context->watched, &context->online);
    struct availability availability = availability_present;

    for (uint32_t number = 0; number < timing->cpu_limit; number++) {
        struct cpu_timing **const cpu = &timing->cpus[number];

        /* Going offline ends a CPU's events for good. */
        if (*cpu &&
            (!cpuset_has(&wanted, number) || (*cpu)->online_stamp != cpu_online_stamp(number))) {
            /* A child that waits before exec has the descriptor too, so closing is not enough. */
            epoll_ctl(timing->epoll_fd, EPOLL_CTL_DEL, (*cpu)->ring.fd, NULL);
            close_cpu(*cpu);
            *cpu = NULL;
        }
        if (*cpu || !cpuset_has(&wanted, number))
            continue;
        *cpu = open_cpu(timing, number);
        if (!*cpu && errno != ENODEV)
            availability = explain_failure();
    }
    return availability;
}

static struct availability start(struct irq_timing *timing, const struct tracker_context *context)
{
    if (sysroot_is_set())
        return availability_unsupported(SYSROOT_OPENS_NOTHING);
    if (context->target->passive)
        return availability_passive;

    const struct availability found = irq_tracepoints_find(&timing->arena, &timing->tracepoints);

    if (found.absence)
        return found;
    timing->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    timing->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (timing->epoll_fd < 0 || timing->timer_fd < 0 ||
        epoll_ctl(timing->epoll_fd, EPOLL_CTL_ADD, timing->timer_fd,
                  &(struct epoll_event){.events = EPOLLIN}) != 0)
        return explain_failure();
    for (size_t i = 0; i < timing->tracepoints.count; i++)
        tracepoint_hold(timing->tracepoints.items[i].id);
    return irq_timing_follow(timing, context);
}

struct irq_timing *irq_timing_open(const struct tracker_context *context,
                                   struct availability *availability)
{
    struct irq_timing *const timing = must_have(calloc(1, sizeof(*timing)));

    timing->epoll_fd = timing->timer_fd = -1;
    timing->cpu_limit = context->schema->machine->cpu_limit;
    timing->cpus = ARENA_NEW(&timing->arena, struct cpu_timing *, timing->cpu_limit);
    *availability = start(timing, context);
    if (!availability->absence)
        return timing;
    irq_timing_close(timing);
    return NULL;
}

void irq_timing_close(struct irq_timing *timing)
{
    if (!timing)
        return;
    for (uint32_t number = 0; number < timing->cpu_limit; number++)
        close_cpu(timing->cpus[number]);
    if (timing->epoll_fd >= 0)
        close(timing->epoll_fd);
    if (timing->timer_fd >= 0)
        close(timing->timer_fd);
    arena_free(&timing->arena);
    free(timing);
}

int irq_timing_fd(const struct irq_timing *timing)
{
    return timing->epoll_fd;
}

static void take_records(const struct irq_timing *timing, struct cpu_timing *cpu, double weight)
{
    struct tracepoint_record record;

    mmap_ring_begin(&cpu->ring);
    while (mmap_ring_next(&cpu->ring, &record, sizeof(record))) {
        struct site site;
        const struct irq_tracepoint *const tracepoint =
            record.header.type != PERF_RECORD_SAMPLE
                ? NULL
                : irq_tracepoints_decode(&timing->tracepoints, record.raw,
                                         MIN(record.raw_bytes, sizeof(record.raw)), &site);

        cpu->has_gap |= !tracepoint;
        if (!tracepoint) /* Records were lost, or the kernel throttled them. */
            durations_break(&cpu->durations);
        else if (tracepoint->is_exit)
            durations_exit(&cpu->durations, site, record.time_ns, weight);
        else
            durations_enter(&cpu->durations, site, record.time_ns);
    }
}

/* A CPU that has overdrawn its allowance pauses, and its last records stand for that pause too. */
static void drain_cpu(const struct irq_timing *timing, struct cpu_timing *cpu)
{
    const uint64_t now_ns = clock_now_ns(), on_ns = MAX(now_ns - cpu->drained_ns, 1);

    if (!cpu->is_on)
        return;
    mmap_ring_begin(&cpu->ring);
    cpu->paid_until_ns = MAX(cpu->paid_until_ns + SAVED_LIMIT_NS, cpu->drained_ns) -
                         SAVED_LIMIT_NS +
                         (cpu->ring.head - cpu->ring.tail) / RECORD_BYTES * RECORD_SPACING_NS;
    cpu->drained_ns = now_ns;
    if (cpu->paid_until_ns <= now_ns) {
        take_records(timing, cpu, 1);
        return;
    }
    switch_cpu(cpu, false);
    take_records(timing, cpu, 1 + (double)(cpu->paid_until_ns - now_ns) / (double)on_ns);
    durations_break(&cpu->durations);
}

/* Switches on the CPUs whose pause is over, and sets the timer for the next. */
static void end_pauses(const struct irq_timing *timing)
{
    const uint64_t now_ns = clock_now_ns();
    uint64_t next_ns = 0;

    for (uint32_t number = 0; number < timing->cpu_limit; number++) {
        struct cpu_timing *const cpu = timing->cpus[number];

        if (cpu && !cpu->is_on && cpu->paid_until_ns <= now_ns)
            switch_cpu(cpu, true);
        else if (cpu && !cpu->is_on)
            next_ns = MIN(next_ns ?: UINT64_MAX, cpu->paid_until_ns);
    }
    timerfd_settime(timing->timer_fd, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){
                        .it_value = {(time_t)(next_ns / NS_PER_S), (long)(next_ns % NS_PER_S)}},
                    NULL);
}

void irq_timing_drain(struct irq_timing *timing, bool ends_interval)
{
    for (uint32_t number = 0; number < timing->cpu_limit; number++) {
        struct cpu_timing *const cpu = timing->cpus[number];

        if (!cpu)
            continue;

        const bool was_on = cpu->is_on;

        /* A perf event is readable only for the first who asks, so the rings tell who woke us. */
        mmap_ring_begin(&cpu->ring);
        if (ends_interval || cpu->ring.head - cpu->ring.tail >= WAKEUP_BYTES / 2)
            drain_cpu(timing, cpu);
        if (ends_interval) {
            cpu->had_gap = cpu->has_gap || !was_on;
            cpu->has_gap = false;
        }
    }
    end_pauses(timing);
}

/*
 * The time is scaled here, for each interval. A table that scaled the sum of many would give the
 * few timed interrupts of a storm no more weight than those of a quiet interval.
 */
void irq_timing_take(struct irq_timing *timing, const struct irq_source *source, uint32_t cpu,
                     uint32_t count, struct key_count *time)
{
    struct site site;

    if (!timing->cpus[cpu] || !irq_tracepoints_site(&timing->tracepoints, source, &site))
        return;

    const struct duration_sum sum = durations_take(&timing->cpus[cpu]->durations, site);
    const double runs = (double)count * source->handler_count;
    const double tolerance =
        timing->cpus[cpu]->had_gap ? 0 : TOLERATED_COUNT + runs / TOLERATED_PER_COUNT;

    if (!sum.count)
        return;
    if (fabs((double)sum.count - runs) <= tolerance)
        *time = (struct key_count){KEY_INTERRUPT_NS, 0, sum.total_ns, .covered = count};
    else
        *time = (struct key_count){KEY_INTERRUPT_NS, ESTIMATE_SAMPLED,
                                   (uint64_t)llround(sum.weighted_ns / sum.weight * runs),
                                   .covered = count};
}
