#include "counters.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rdpmc.h"

enum {
    USUAL_FIRST_FD = 512,
    TIMED_READS = 5,
};

/*
 * The low descriptors stay the program's. If it closes ours, its next files then do not get their
 * numbers, so we do not read from those.
 */
static int copy_upwards(int fd)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    return fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(files.rlim_cur / 2, USUAL_FIRST_FD));
}

static void close_fd(int fd)
{
    const int cause = errno;

    if (fd >= 0)
        syscall(SYS_close, fd); /* close() is a point of cancellation. */
    errno = cause;
}

void percore_counters_prepare(void)
{
    close_fd(copy_upwards(STDERR_FILENO));
}

static int open_event(const struct marker_event *event, const struct marker_group *group,
                      bool is_pinned, int leader_fd)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = event->type,
        .config = event->config[0],
        .config1 = event->config[1],
        .config2 = event->config[2],
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leader_fd < 0,
        .pinned = leader_fd < 0 && is_pinned,
        .exclude_user = event->excludes_user != 0,
        .exclude_kernel = event->excludes_kernel != 0,
        .exclude_hv = event->excludes_hypervisor != 0,
        .exclude_guest = event->excludes_guest != 0,
    };
    const int low_fd =
        (int)syscall(SYS_perf_event_open, &attr, group->cpu == MARKER_NO_CPU ? 0 : -1, group->cpu,
                     leader_fd, PERF_FLAG_FD_CLOEXEC);
    const int fd = low_fd < 0 ? -1 : copy_upwards(low_fd);

    close_fd(low_fd);
    return fd;
}

static void close_group(struct counters *counters, const struct open_group *group, bool owns_fds)
{
    for (uint32_t i = group->member_count; i-- > 0;) {
        const uint32_t value = group->first_value + MARKER_FIRST_MEMBER + i;

        if (counters->pages[value])
            munmap((void *)counters->pages[value], (size_t)getpagesize());
        if (owns_fds)
            close_fd(counters->fds[value]);
    }
}

static void close_all(struct counters *counters, bool owns_fds)
{
    while (counters->group_count)
        close_group(counters, &counters->groups[--counters->group_count], owns_fds);
    counters->uses_rdpmc = counters->has_pinned = false;
    counters->opening++;
}

void percore_counters_close(struct counters *counters)
{
    close_all(counters, true);
}

static bool open_group(struct counters *counters, const struct marker_set *set,
                       const struct marker_group *wanted)
{
    struct open_group group = {wanted->first_value, .is_uncore = wanted->cpu != MARKER_NO_CPU};
    const uint32_t leader = wanted->first_value + MARKER_FIRST_MEMBER;
    const bool is_pinned = wanted->is_pinned && !counters->may_not_pin;

    for (uint32_t value = leader; value < leader + wanted->member_count; value++) {
        const int fd = open_event(&set->events[value], wanted, is_pinned,
                                  value == leader ? -1 : counters->fds[leader]);

        if (fd < 0) {
            counters->header->counter_errno = errno;
            close_group(counters, &group, true);
            return false;
        }
        const void *const page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

        counters->pages[value] = page == MAP_FAILED ? NULL : page;
        counters->fds[value] = page == MAP_FAILED || value == leader ? fd : -1;
        counters->uses_rdpmc &= page != MAP_FAILED;
        if (counters->fds[value] < 0)
            close_fd(fd);
        group.member_count++;
    }
    ioctl(counters->fds[leader], PERF_EVENT_IOC_ENABLE, 0);
    counters->groups[counters->group_count++] = group;
    counters->has_pinned |= is_pinned;
    return true;
}

/* Returns how many bytes read(2) gave, or -1 if those cannot be the group's. */
static long read_group(const struct counters *counters, const struct open_group *group,
                       uint64_t *values)
{
    const long bytes = (long)((MARKER_FIRST_MEMBER + group->member_count) * sizeof(*values));
    const long got =
        syscall(SYS_read, counters->fds[group->first_value + MARKER_FIRST_MEMBER], values, bytes);

    return got == 0 || (got == bytes && values[0] == group->member_count) ? got : -1;
}

static bool read_by_rdpmc(const struct counters *counters, uint64_t *values)
{
    bool has_time = false;

    for (uint32_t i = 0; i < counters->group_count; i++) {
        const struct open_group *const group = &counters->groups[i];
        uint64_t *const own = values + group->first_value;
        const enum rdpmc_result result =
            percore_rdpmc_read(&counters->pages[group->first_value + MARKER_FIRST_MEMBER],
                               group->member_count, counters->header->is_hybrid, own);

        if (result == RDPMC_FAILED)
            return false;
        if (result == RDPMC_RUNNING && !has_time)
            values[MARKER_CPU_TIME_NS] = own[MARKER_ENABLED_NS] + group->cpu_time_offset_ns;
        has_time |= result == RDPMC_RUNNING;
    }
    return has_time;
}

/* Returns the result of the first read that failed, or else 1. */
static inline long read_by_system_call(const struct counters *counters, uint64_t *values)
{
    const struct open_group *const first = counters->groups;

    for (const struct open_group *group = first; group < first + counters->group_count; group++) {
        const long got = read_group(counters, group, values + group->first_value);

        if (got <= 0)
            return got;
    }
    values[MARKER_CPU_TIME_NS] =
        counters->group_count && !first->is_uncore
            ? values[first->first_value + MARKER_ENABLED_NS] + first->cpu_time_offset_ns
            : clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return 1;
}

/* A hypervisor may intercept each rdpmc, which can take longer than one read of the group. */
static bool is_rdpmc_faster(const struct counters *counters, uint64_t *values)
{
    uint64_t rdpmc_ns = UINT64_MAX, read_ns = UINT64_MAX;

    for (int i = 0; i < TIMED_READS; i++) {
        const uint64_t start_ns = percore_counters_now_ns();

        read_by_rdpmc(counters, values);
        const uint64_t middle_ns = percore_counters_now_ns();

        read_by_system_call(counters, values);
        const uint64_t end_ns = percore_counters_now_ns();

        rdpmc_ns = MIN(rdpmc_ns, middle_ns - start_ns);
        read_ns = MIN(read_ns, end_ns - middle_ns);
    }
    return rdpmc_ns < read_ns;
}

void percore_counters_open(struct counters *counters, uint32_t set_index)
{
    const struct marker_set *const set = &counters->header->sets[set_index];
    uint64_t values[MARKER_VALUE_LIMIT] = {0};
    bool is_complete = true;

    close_all(counters, true);
    counters->set = set_index;
    counters->value_count = set->value_count;
    counters->uses_rdpmc = set->has_pages;
    for (const struct marker_group *it = set->groups; it < set->groups + set->group_count; it++)
        if (it->cpu == MARKER_NO_CPU || it->reader_cpu == sched_getcpu())
            is_complete &= open_group(counters, set, it);
    counters->header->uncounted_threads += !is_complete;

    /* The offsets keep the CPU time steady from one opening to the next. */
    for (uint32_t i = 0; i < counters->group_count; i++) {
        read_group(counters, &counters->groups[i], values);
        counters->groups[i].cpu_time_offset_ns =
            clock_ns(CLOCK_THREAD_CPUTIME_ID) - values[MARKER_ENABLED_NS];
        counters->uses_rdpmc &= !counters->groups[i].is_uncore;
    }
    if (counters->uses_rdpmc && counters->header->is_virtual)
        counters->uses_rdpmc = is_rdpmc_faster(counters, values);
}

/* A pinned group that has lost its counters reads as empty. Any other failure is for good. */
static void recover(struct counters *counters, long got)
{
    if (got == 0 && counters->has_pinned) {
        counters->may_not_pin = true;
        percore_counters_open(counters, counters->set);
        return;
    }
    close_all(counters, false);
    counters->header->counter_errno = EBADF;
    counters->header->uncounted_threads++;
}

void percore_counters_read(struct counters *counters, uint64_t *values)
{
    if (!counters->uses_rdpmc || !read_by_rdpmc(counters, values))
        for (long got; (got = read_by_system_call(counters, values)) <= 0;)
            recover(counters, got);
    for (uint32_t i = 0; i < counters->group_count; i++)
        values[counters->groups[i].first_value + MARKER_OPEN_NS] = values[MARKER_CPU_TIME_NS];
}
