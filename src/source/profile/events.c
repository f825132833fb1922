#include "events.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "attributes.h"
#include "percore/base/heap.h"
#include "percore/source/perf/access.h"
#include "record.h"
#include "source/common.h"

enum {
    /* A ring holds the samples of half a second, and the mappings of some programs that start. */
    RING_FILLS_PER_S = 2,
    SMALLEST_WANTED_RING_BYTES = 128 << 10,
    ALL_RINGS_BYTES = 64 << 20,
    FEWEST_DATA_PAGES = 4,
    ATTACH_ATTEMPTS = 3,
};

struct opener {
    struct arena arena;
    struct sampled_events *all;
    const struct tracker_context *context;
    struct cpuset reached; /* A task may map its code on any CPU, so each has a side band. */
    struct pid_list threads;
    struct error *error;
};

static bool fail_to_open(struct opener *opener, uint32_t cpu)
{
    const int cause = errno;
    const struct target *const target = opener->all->target;
    const struct perf_location location = perf_target_location(target, cpu);
    const struct source_context context = {&opener->arena, opener->context->schema->machine,
                                           .target = target};

    return error_set(
        opener->error, STATUS_UNMEASURABLE, "%s",
        cause == EMFILE
            ? "it takes too many open files; raise 'ulimit -n', or measure fewer "
              "events or CPUs"
            : availability_text(&opener->arena, perf_explain(&context, &location, cause)));
}

static size_t wanted_pages(struct opener *opener)
{
    const uint32_t cpu = opener->context->schema->measured.cpus[0];
    const size_t event_count = 1 + channels_to_sample(&opener->arena, opener->context, cpu).count;
    const size_t bytes =
        MIN(event_count * opener->all->frequency_hz * PROFILE_SAMPLE_BYTES / RING_FILLS_PER_S,
            ALL_RINGS_BYTES / (2 * cpuset_count(&opener->reached)));
    size_t pages = FEWEST_DATA_PAGES;

    while (pages * (size_t)getpagesize() < MAX(bytes, SMALLEST_WANTED_RING_BYTES))
        pages *= 2;
    return pages;
}

static void close_ring(struct sampled_cpu *cpu)
{
    if (cpu->has_ring)
        mmap_ring_close(&cpu->ring);
    cpu->has_ring = false;
}

/* A silent event of our own thread holds the ring, which needs no rights and survives hotplug. */
static bool open_ring(struct sampled_events *all, uint32_t number, size_t pages)
{
    struct sampled_cpu *const cpu = &all->cpus[number];
    struct perf_event_attr attr = ring_attributes();

    cpu->has_ring = mmap_ring_open_at(&cpu->ring, &attr,
                                      &(struct perf_location){.pid = 0, .cpu = (int)number}, pages);
    if (cpu->has_ring)
        epoll_ctl(all->epoll_fd, EPOLL_CTL_ADD, cpu->ring.fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return cpu->has_ring;
}

/* The limit on locked memory gives EPERM. The rings that were just opened must then share too. */
static bool open_rings(struct opener *opener)
{
    struct sampled_events *const all = opener->all;
    struct cpuset missing = {0};
    size_t pages = wanted_pages(opener);

    CPUSET_EACH(cpu, &opener->reached)
        if (!all->cpus[cpu].has_ring)
            cpuset_add(&missing, cpu);
    for (uint32_t cpu = cpuset_next(&missing, 0); cpu < all->cpu_count;) {
        all->cpus[cpu].ring.control = NULL;
        if (open_ring(all, cpu, pages) || errno == ENODEV) {
            cpu = cpuset_next(&missing, cpu + 1);
            continue;
        }
        if (!all->cpus[cpu].ring.control)
            return fail_to_open(opener, cpu);
        if (pages == FEWEST_DATA_PAGES)
            return error_set(opener->error, STATUS_UNMEASURABLE,
                             "the kernel refuses to map a buffer for the samples; stop other "
                             "profilers, or raise 'ulimit -l' or kernel.perf_event_mlock_kb");
        CPUSET_EACH(other, &missing)
            close_ring(&all->cpus[other]);
        pages /= 2;
        cpu = cpuset_next(&missing, 0);
    }
    return true;
}

static void close_event(const struct sampled_event *event)
{
    const int cause = errno;

    for (size_t i = 0; i < event->fd_count; i++)
        close(event->fds[i]);
    free(event->fds);
    errno = cause;
}

/* Opens the event for one thread, or for all. `attr` keeps what was found to work. */
static bool add_descriptor(struct sampled_event *event, const struct sampled_cpu *cpu,
                           struct perf_event_attr *attr, const struct perf_location *location,
                           enum mode mode)
{
    int fd = perf_open_attr(attr, location, -1);

    while (fd < 0 && errno != ESRCH && !event->fd_count && attributes_ask_less(attr, mode))
        fd = perf_open_attr(attr, location, -1);
    if (fd < 0)
        return errno == ESRCH; /* The thread has just ended. */
    *HEAP_PUSH(event->fds, event->fd_count) = fd;
    if (!perf_may_keep(fd) || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring.fd) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_ID, &event->last_id) != 0)
        return false;
    event->first_id = event->first_id ?: event->last_id;
    return location->on_exec || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* Keeps an event that is open, or else opens it. On failure errno is set. */
static bool want_event(struct opener *opener, uint32_t number, uint32_t counter)
{
    const struct target *const target = opener->all->target;
    struct sampled_cpu *const cpu = &opener->all->cpus[number];

    for (size_t i = 0; i < cpu->event_count; i++) {
        if (cpu->events[i].counter == counter && cpu->events[i].fd_count) {
            cpu->events[i].is_leaving = false;
            return true;
        }
    }

    /* A process may have mapped its code before it joined the cgroup. */
    struct perf_location location = counter == SIDE_BAND && target->scope == SCOPE_CGROUP
                                        ? (struct perf_location){.pid = -1, .cpu = (int)number}
                                        : perf_target_location(target, number);
    struct perf_event_attr attr =
        sampled_attributes(opener->context, counter, &location, opener->all->frequency_hz);
    struct sampled_event event = {.counter = counter};

    for (size_t i = 0; i < (location.inherit ? opener->threads.count : 1); i++) {
        location.pid = location.inherit ? opener->threads.pids[i] : location.pid;
        if (!add_descriptor(&event, cpu, &attr, &location, target->mode)) {
            close_event(&event);
            return errno == ENODEV; /* The CPU is going offline. */
        }
    }
    event.enabled_clock_ns = location.on_exec ? UINT64_MAX : clock_now_ns();
    event.is_user_only = attr.exclude_kernel;
    event.mode = counter == KEY_TIME_NS ? target->mode
                 : attr.exclude_kernel  ? MODE_USER
                 : attr.exclude_user    ? MODE_KERNEL
                                        : MODE_ALL;
    *HEAP_PUSH(cpu->events, cpu->event_count) = event;
    return true;
}

/*
 * An event that the kernel cannot sample is still counted, and stands in the Total. Any other
 * failure may hit a single CPU, whose counts would then be missing from all functions.
 */
static bool cannot_be_sampled(int cause)
{
    return cause == EINVAL || cause == EOPNOTSUPP || cause == ENOENT || cause == EACCES ||
           cause == EPERM;
}

static bool want_events(struct opener *opener)
{
    const struct tracker_context *const context = opener->context;

    CPUSET_EACH(cpu, &opener->reached)
        if (opener->all->cpus[cpu].has_ring && !want_event(opener, cpu, SIDE_BAND))
            return fail_to_open(opener, cpu);
    CPUSET_EACH(cpu, &context->counted) {
        if (!cpuset_has(&opener->reached, cpu) || !opener->all->cpus[cpu].has_ring)
            continue;
        if (!want_event(opener, cpu, KEY_TIME_NS))
            return fail_to_open(opener, cpu);

        const struct channel_list list = channels_to_sample(&opener->arena, context, cpu);

        for (size_t i = 0; i < list.count; i++)
            if (!want_event(opener, cpu, KEY_FIRST_CHANNEL + list.channels[i]) &&
                !cannot_be_sampled(errno))
                return fail_to_open(opener, cpu);
    }
    return true;
}

/* A thread that starts meanwhile may inherit only some of the events, so those are opened again. */
static bool attach(struct opener *opener)
{
    struct sampled_events *const all = opener->all;
    size_t *const old_counts = ARENA_NEW(&opener->arena, size_t, all->cpu_count);

    for (uint32_t i = 0; i < all->cpu_count; i++)
        old_counts[i] = all->cpus[i].event_count;
    opener->threads = perf_target_threads(&opener->arena, all->target);
    for (int attempt = 1; want_events(opener); attempt++) {
        const struct pid_list before = opener->threads;

        opener->threads = perf_target_threads(&opener->arena, all->target);
        if (attempt == ATTACH_ATTEMPTS || !perf_has_new_thread(&opener->threads, &before))
            return true;
        for (uint32_t i = 0; i < all->cpu_count; i++)
            while (all->cpus[i].event_count > old_counts[i])
                close_event(&all->cpus[i].events[--all->cpus[i].event_count]);
    }
    return false;
}

/* The events of a whole CPU end when it goes offline. */
static void mark_all_leaving(const struct sampled_events *all, uint32_t number)
{
    struct sampled_cpu *const cpu = &all->cpus[number];
    const uint64_t stamp = all->target->scope == SCOPE_TASK ? 0 : cpu_online_stamp(number);

    for (size_t i = 0; i < cpu->event_count; i++)
        cpu->events[i].is_leaving = true;
    if (stamp != cpu->online_stamp)
        sampled_cpu_close_leaving(cpu);
    cpu->online_stamp = stamp;
}

bool sampled_events_follow(struct sampled_events *all, const struct tracker_context *context,
                           struct error *error)
{
    struct opener opener = {.all = all, context, context->online, .error = error};

    if (!all->cpus) {
        all->cpu_count = (uint32_t)context->schema->machine->cpu_limit;
        all->cpus = must_have(calloc(all->cpu_count, sizeof(*all->cpus)));
    }
    for (uint32_t i = 0; i < all->cpu_count; i++)
        mark_all_leaving(all, i);

    const bool works = open_rings(&opener) && attach(&opener);

    arena_free(&opener.arena);
    return works;
}

void sampled_cpu_close_leaving(struct sampled_cpu *cpu)
{
    size_t kept = 0;

    for (size_t i = 0; i < cpu->event_count; i++) {
        if (cpu->events[i].is_leaving)
            close_event(&cpu->events[i]);
        else
            cpu->events[kept++] = cpu->events[i];
    }
    cpu->event_count = kept;
}

void sampled_events_close(struct sampled_events *all)
{
    for (uint32_t number = 0; number < all->cpu_count; number++) {
        struct sampled_cpu *const cpu = &all->cpus[number];

        for (size_t i = 0; i < cpu->event_count; i++)
            close_event(&cpu->events[i]);
        free(cpu->events);
        close_ring(cpu);
    }
    free(all->cpus);
}

/* The kernel's ids only grow, and each event's descriptors were opened in a row. */
struct sampled_event *sampled_cpu_find(const struct sampled_cpu *cpu, uint64_t id)
{
    for (size_t i = 0; i < cpu->event_count; i++)
        if (cpu->events[i].first_id <= id && id <= cpu->events[i].last_id)
            return &cpu->events[i];
    return NULL;
}

void sampled_event_read(struct sampled_event *event)
{
    uint64_t count = 0, running_ns = 0;

    for (size_t i = 0; i < event->fd_count; i++) {
        struct sampled_values values;

        if (read(event->fds[i], &values, sizeof(values)) != sizeof(values))
            return;
        count += values.count;
        running_ns += values.running_ns;
    }
    event->count = MAX(event->count, count);
    event->running_ns = MAX(event->running_ns, running_ns);
}
