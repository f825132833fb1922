#include "rings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"
#include "percore/source/perf/event.h"

#define RETRY_PAUSE_NS (5 * NS_PER_S)
#define PROBE_DELAY_NS (20 * NS_PER_US)

enum {
    FEWEST_DATA_PAGES = 2,
    WATERMARK_SHARE = 4, /* The tracker wakes when a quarter of a ring has been filled. */
    ATTACH_ATTEMPTS = 5,
    MOST_TASK_EVENTS = 8192,
};

static const struct {
    uint64_t config, period;
    enum cpu_mode mode; /* in which it is open, if it is not CPU_UNWATCHED */
} cpu_events[CPU_EVENT_COUNT] = {
    [EVENT_SWITCHES] = {PERF_COUNT_SW_DUMMY, 0, CPU_EXACT},
    [EVENT_LEAVING] = {PERF_COUNT_SW_CONTEXT_SWITCHES, 1, CPU_SWITCH_SAMPLES},
    [EVENT_TIMER] = {PERF_COUNT_SW_CPU_CLOCK, STORM_TICK_NS, CPU_SAMPLED},
    [EVENT_PROBE] = {PERF_COUNT_SW_CPU_CLOCK, PROBE_DELAY_NS, CPU_UNWATCHED},
    [EVENT_COUNTER] = {PERF_COUNT_SW_CONTEXT_SWITCHES, 0, CPU_UNWATCHED},
};

bool rings_init(struct rings *rings, uint32_t cpu_count, size_t ring_bytes)
{
    *rings = (struct rings){must_have(calloc(cpu_count, sizeof(*rings->cpus))), cpu_count,
                            epoll_create1(EPOLL_CLOEXEC), .data_pages = FEWEST_DATA_PAGES};
    while (2 * rings->data_pages * (size_t)getpagesize() <= ring_bytes)
        rings->data_pages *= 2;
    return rings->epoll_fd >= 0;
}

static void close_all(struct fd_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        close(list->fds[i]);
    free(list->fds);
    *list = (struct fd_list){0};
}

void rings_free(struct rings *rings)
{
    close_all(&rings->task_events);
    close_all(&rings->switch_events);
    for (uint32_t cpu = 0; cpu < rings->cpu_count; cpu++)
        rings_close_cpu(rings, cpu);
    if (rings->epoll_fd >= 0)
        close(rings->epoll_fd);
    free(rings->cpus);
}

struct perf_event_attr rings_attributes(uint64_t config)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = config,
                                    .sample_type = RECORD_SAMPLE_TYPE,
                                    .sample_id_all = true,
                                    /* The dummy counts nothing, and needs fewer rights this way. */
                                    .exclude_kernel = config == PERF_COUNT_SW_DUMMY,
                                    .use_clockid = true,
                                    .clockid = CLOCK_MONOTONIC};
}

int rings_attach(const struct rings *rings, struct perf_event_attr *attr,
                 const struct perf_location *where, int leader_fd)
{
    const struct cpu_ring *const ring = &rings->cpus[where->cpu];
    const int fd = ring->is_open ? perf_open_attr(attr, where, leader_fd) : -1;

    if (fd < 0 || (perf_may_keep(fd) && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) == 0))
        return fd;
    close(fd);
    return -1;
}

/* An event whose task has ended is readable for ever, so only a change may wake the tracker. */
void rings_watch(const struct rings *rings, int fd)
{
    epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

static struct perf_event_attr task_attributes(void)
{
    struct perf_event_attr attr = rings_attributes(PERF_COUNT_SW_DUMMY);

    attr.comm = attr.comm_exec = attr.task = true;
    return attr;
}

/* Without rights to whole CPUs, a silent event of our own thread holds the ring. */
static bool open_ring(struct rings *rings, uint32_t cpu)
{
    struct cpu_ring *const ring = &rings->cpus[cpu];
    struct perf_event_attr attr =
        rings->is_cpu_wide ? task_attributes() : rings_attributes(PERF_COUNT_SW_DUMMY);
    const struct perf_location where = {.pid = rings->is_cpu_wide ? -1 : 0, .cpu = (int)cpu};

    attr.watermark = true;
    attr.wakeup_watermark = (uint32_t)(rings->data_pages * (size_t)getpagesize() / WATERMARK_SHARE);
    *ring = (struct cpu_ring){.online_stamp = cpu_online_stamp(cpu)};
    for (size_t i = 0; i < CPU_EVENT_COUNT; i++)
        ring->fds[i] = -1;
    ring->is_open = mmap_ring_open_at(&ring->ring, &attr, &where, rings->data_pages);
    if (ring->is_open && !perf_may_keep(ring->ring.fd))
        rings_close_cpu(rings, cpu);
    if (ring->is_open)
        rings_watch(rings, ring->ring.fd);
    return ring->is_open;
}

void rings_close_cpu(struct rings *rings, uint32_t cpu)
{
    if (!rings->cpus[cpu].is_open)
        return;
    for (enum cpu_event event = 0; event < CPU_EVENT_COUNT; event++)
        rings_set_event(rings, cpu, event, false);
    mmap_ring_close(&rings->cpus[cpu].ring);
    rings->cpus[cpu].is_open = false;
}

bool rings_open(struct rings *rings, const struct cpuset *cpus)
{
    struct cpuset opened = {0};

    for (uint32_t cpu = cpuset_next(cpus, 0); cpu < rings->cpu_count;) {
        const bool was_open = rings->cpus[cpu].is_open;

        /* ENODEV means that the CPU is going offline. */
        if (was_open || open_ring(rings, cpu) || errno == ENODEV) {
            if (!was_open)
                cpuset_add(&opened, cpu);
            cpu = cpuset_next(cpus, cpu + 1);
            continue;
        }
        /* The limit on locked memory gives EPERM. Those opened so far must then share too. */
        if ((errno != EPERM && errno != ENOMEM) || rings->data_pages == FEWEST_DATA_PAGES)
            return false;
        CPUSET_EACH(other, &opened)
            rings_close_cpu(rings, other);
        rings->data_pages /= 2;
        cpu = cpuset_next(cpus, 0);
    }
    return true;
}

static bool follow_thread(const struct rings *rings, struct perf_event_attr *attr, pid_t thread,
                          struct fd_list *list)
{
    for (uint32_t cpu = 0; cpu < rings->cpu_count; cpu++) {
        const int fd =
            rings_attach(rings, attr, &(struct perf_location){.pid = thread, .cpu = (int)cpu}, -1);

        if (fd < 0)
            return errno == ESRCH; /* The thread has just ended. */
        *HEAP_PUSH(list->fds, list->count) = fd;
    }
    return true;
}

/* A thread that starts meanwhile may inherit only some of the events, so all are opened again. */
static bool follow_threads(const struct rings *rings, const struct target *target,
                           struct perf_event_attr attr, struct fd_list *list)
{
    struct arena arena = {0};
    struct pid_list threads = perf_target_threads(&arena, target);
    bool works = true, is_settled = false;

    attr.inherit = true;
    attr.disabled = attr.enable_on_exec = target->held;
    for (int attempt = 0; attempt < ATTACH_ATTEMPTS && works && !is_settled; attempt++) {
        const struct pid_list before = threads;

        works = before.count * rings->cpu_count <= MOST_TASK_EVENTS;
        for (size_t i = 0; i < before.count && works; i++)
            works = follow_thread(rings, &attr, before.pids[i], list);
        threads = perf_target_threads(&arena, target);
        is_settled = works && !perf_has_new_thread(&threads, &before);
        if (!is_settled)
            close_all(list);
    }
    arena_free(&arena);
    return is_settled;
}

static bool follow_switches(struct rings *rings, const struct target *target)
{
    struct perf_event_attr attr = rings_attributes(PERF_COUNT_SW_DUMMY);

    attr.context_switch = true;
    return rings->switch_events.count || follow_threads(rings, target, attr, &rings->switch_events);
}

bool rings_follow_workload(struct rings *rings, const struct target *target)
{
    rings->workload = target->tree;
    return follow_threads(rings, target, task_attributes(), &rings->task_events) &&
           follow_switches(rings, target);
}

/* All CPUs change their mode together, so only the first call has work to do. */
static uint64_t set_workload_mode(struct rings *rings, enum cpu_mode mode)
{
    if (mode == CPU_EXACT) {
        if (clock_now_ns() < rings->retry_ns)
            return 0;
        if (follow_switches(rings, &(struct target){SCOPE_TASK, .tree = rings->workload}))
            return clock_now_ns();
        rings->retry_ns = clock_now_ns() + RETRY_PAUSE_NS;
        return 0;
    }
    if (rings->switch_events.count)
        rings->closed_ns = clock_now_ns();
    close_all(&rings->switch_events);
    return rings->closed_ns ?: clock_now_ns();
}

bool rings_set_event(struct rings *rings, uint32_t cpu, enum cpu_event event, bool is_wanted)
{
    struct cpu_ring *const ring = &rings->cpus[cpu];
    int *const fd = &ring->fds[event];
    struct perf_event_attr attr = rings_attributes(cpu_events[event].config);

    if (!ring->is_open || (*fd >= 0) == is_wanted)
        return ring->is_open && is_wanted;
    if (!is_wanted) {
        close(*fd);
        *fd = -1;
        return false;
    }
    attr.sample_period = cpu_events[event].period;
    attr.sample_type |= event == EVENT_LEAVING ? RECORD_LEAVING_MARK : 0;
    attr.context_switch = event == EVENT_SWITCHES;
    attr.disabled = event == EVENT_PROBE;
    *fd = rings_attach(rings, &attr, &(struct perf_location){.pid = -1, .cpu = (int)cpu}, -1);
    return *fd >= 0;
}

/* Events are closed, since even a disabled one for switch records slows all CPUs. */
uint64_t rings_set_mode(struct rings *rings, uint32_t cpu, enum cpu_mode mode)
{
    if (!rings->is_cpu_wide)
        return set_workload_mode(rings, mode);
    for (enum cpu_event event = 0; event < CPU_EVENT_COUNT; event++)
        if (mode && cpu_events[event].mode == mode && !rings_set_event(rings, cpu, event, true))
            return 0;

    const uint64_t change_ns = clock_now_ns();

    for (enum cpu_event event = 0; event < CPU_EVENT_COUNT; event++)
        if (!mode || cpu_events[event].mode != mode)
            rings_set_event(rings, cpu, event, false);
    return change_ns;
}

void rings_probe(struct rings *rings, uint32_t cpu)
{
    if (rings_set_event(rings, cpu, EVENT_PROBE, true))
        ioctl(rings->cpus[cpu].fds[EVENT_PROBE], PERF_EVENT_IOC_REFRESH, 1);
}
