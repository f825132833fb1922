#include "thread_counts.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "inherited_group.h"
#include "percore/base/heap.h"
#include "percore/base/number.h"
#include "sampled_group.h"

/* Without the right to count the kernel, a thread is sampled after so much of its CPU time. */
#define TIMER_PERIOD_NS (4 * NS_PER_MS)
#define NAMED_TIMER_PERIOD_NS NS_PER_MS

enum {
    MOST_REPORT_PAGES = 8, /* for about 600 threads */
    MOST_REPORTING = 1024,
};

static void unmap_reports(struct inherited_group *group)
{
    while (group->report_ring_count)
        mmap_ring_unmap(&group->reports[--group->report_ring_count].ring);
    free(group->reports);
    group->reports = NULL;
}

static void close_reporter(struct inherited_group *group)
{
    if (group->reporter_fd < 0)
        return;
    unmap_reports(group);
    close(group->reporter_fd);
    group->reporter_fd = -1;
}

static void close_sampler(struct inherited_group *group)
{
    close_reporter(group);
    if (group->sampler_fd >= 0)
        close(group->sampler_fd);
    group->sampler_fd = -1;
    group->samples_switches = false;
}

static void free_group(struct inherited_group *group)
{
    close_sampler(group);
    unmap_reports(group);
    free(group->places);
    free(group->charged);
    free((void *)group->open);
    free(group);
}

void thread_counts_free(struct thread_counts *counts)
{
    for (size_t i = 0; i < counts->group_count; i++)
        free_group(counts->groups[i]);
    if (counts->unclone_fd >= 0)
        close(counts->unclone_fd);
    free((void *)counts->groups);
    free((void *)counts->reporting);
}

/* Linux takes an inherited event that samples its group from 6.12 on. */
static void open_sampler(struct inherited_group *group, const struct rings *rings,
                         uint64_t period_ns)
{
    const struct perf_tap *const tap = group->tap;
    struct perf_event_attr attr = rings_attributes(
        rings->is_cpu_wide ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_CPU_CLOCK);

    attr.sample_period = rings->is_cpu_wide ? 1 : period_ns;
    attr.sample_type |= PERF_SAMPLE_READ;
    attr.read_format = RECORD_READ_FORMAT;
    attr.inherit = true;
    attr.exclude_kernel = !rings->is_cpu_wide;
    group->sampler_fd = rings_attach(rings, &attr, &tap->where, tap->fds[0]);
    group->samples_switches = rings->is_cpu_wide && group->sampler_fd >= 0;
    if (group->sampler_fd >= 0)
        ioctl(group->sampler_fd, PERF_EVENT_IOC_ID, &group->sampler_id);
}

/*
 * A thread reports all its events from the CPU on which it ends. A ring bears only one writer at a
 * time, and the kernel keeps apart only the copies of one event. So each member has its own ring.
 */
static void map_reports(struct inherited_group *group, const struct rings *rings, const int *fds,
                        size_t fd_count)
{
    size_t *const count = &group->report_ring_count;

    for (size_t pages = MOST_REPORT_PAGES; pages && !group->reports; pages /= 2) {
        group->reports = must_have(calloc(fd_count, sizeof(*group->reports)));
        while (*count < fd_count && mmap_ring_map(&group->reports[*count].ring, fds[*count], pages))
            ++*count;
        if (*count < fd_count)
            unmap_reports(group);
    }
    for (size_t i = 0; i < *count; i++)
        rings_watch(rings, fds[i]);
}

/*
 * A thread loses its events before its last switch, so samples miss the end of its life. This
 * member reports the group then. Unlike inherit_stat on the counters, it can be closed in a storm.
 * It needs the sampler, which keeps the kernel from swapping the events of two threads.
 */
static void open_reporter(struct inherited_group *group, const struct rings *rings)
{
    struct perf_event_attr attr = rings_attributes(PERF_COUNT_SW_DUMMY);

    attr.read_format = PERF_VALUES_FORMAT;
    attr.inherit = attr.inherit_stat = true;
    group->reporter_fd = perf_open_attr(&attr, &group->tap->where, group->tap->fds[0]);
    if (group->reporter_fd >= 0 && perf_may_keep(group->reporter_fd))
        map_reports(group, rings, &group->reporter_fd, 1);
    if (!group->reports)
        close_reporter(group);
}

static int compare_place(const struct inherited_group *group, uint32_t cpu, pid_t thread)
{
    if (group->cpu != cpu)
        return group->cpu < cpu ? -1 : 1;
    return (group->tap->where.pid > thread) - (group->tap->where.pid < thread);
}

static int compare_groups(const void *left, const void *right)
{
    const struct inherited_group *const a = *(struct inherited_group *const *)left;
    const struct inherited_group *const b = *(struct inherited_group *const *)right;

    return compare_place(a, b->cpu, b->tap->where.pid)
               ?: (a->serial > b->serial) - (a->serial < b->serial);
}

/* Returns the index of the first group that is not before this CPU and first thread. */
static size_t find_groups(const struct thread_counts *counts, size_t count, uint32_t cpu,
                          pid_t thread)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (compare_place(counts->groups[middle], cpu, thread) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct inherited_group *new_group(struct thread_counts *counts,
                                         struct accounting *accounting, const struct rings *rings,
                                         const struct perf_tap *tap)
{
    struct inherited_group *const group = must_have(calloc(1, sizeof(*group)));
    struct task *const first = task_table_find(&accounting->tasks, tap->where.pid);

    *group =
        (struct inherited_group){tap, ++accounting->last_group_serial, (uint32_t)tap->where.cpu,
                                 .sampler_fd = -1, .reporter_fd = -1};
    group->places = must_have(calloc(tap->member_count, sizeof(*group->places)));
    group->charged = must_have(calloc(tap->member_count + 1, sizeof(*group->charged)));
    if (first)
        first->counted_with = first->tid;
    if (counts->group_count < MOST_REPORTING && tap->where.reports_exits)
        map_reports(group, rings, tap->fds, tap->member_count);
    /* A member that joined after a fork would spoil every read of the group. */
    else if (counts->group_count < MOST_REPORTING && accounting->target->held)
        open_reporter(group, rings);
    if (accounting->target->held)
        open_sampler(group, rings,
                     accounting->target->tracking[BREAKDOWN_TASKS] == TRACKING_NAMED
                         ? NAMED_TIMER_PERIOD_NS
                         : TIMER_PERIOD_NS);
    if (group->sampler_fd < 0)
        close_reporter(group);
    counts->has_samplers |= group->sampler_fd >= 0;
    return *HEAP_PUSH(counts->groups, counts->group_count) = group;
}

/*
 * The kernel may swap the events of a thread and its child, and whoever ends with the originals
 * does not report. One event that is not inherited keeps the originals where they are.
 */
static void prevent_swaps(struct thread_counts *counts, const struct perf_tap *tap)
{
    struct perf_event_attr attr = rings_attributes(PERF_COUNT_SW_DUMMY);

    if (counts->unclone_fd < 0 && tap->where.reports_exits)
        counts->unclone_fd = perf_open_attr(&attr, &tap->where, -1);
}

static void list_reporting(struct thread_counts *counts)
{
    counts->reporting_count = 0;
    for (size_t i = 0; i < counts->group_count; i++)
        if (counts->groups[i]->reports)
            *HEAP_PUSH(counts->reporting, counts->reporting_count) = counts->groups[i];
}

void thread_counts_add(struct thread_counts *counts, struct accounting *accounting,
                       const struct rings *rings, const struct tracker_context *context)
{
    const size_t old_count = counts->group_count;

    for (size_t i = 0; i < context->taps.count; i++) {
        const struct perf_tap *const tap = context->taps.items[i];
        const uint32_t cpu = (uint32_t)tap->where.cpu;
        struct inherited_group *group = NULL;

        if (cpu >= accounting->cpu_count)
            continue;
        for (size_t j = find_groups(counts, old_count, cpu, tap->where.pid);
             j < old_count && compare_place(counts->groups[j], cpu, tap->where.pid) == 0; j++)
            group = counts->groups[j]->tap == tap ? counts->groups[j] : group;
        group = group ?: new_group(counts, accounting, rings, tap);
        tap_place_members(tap, context->schema, &accounting->cpus[cpu], group->places);
        prevent_swaps(counts, tap);
    }
    if (counts->group_count)
        qsort((void *)counts->groups, counts->group_count, sizeof(struct inherited_group *),
              compare_groups);
    list_reporting(counts);
}

void thread_counts_leave(struct thread_counts *counts, struct accounting *accounting,
                         const struct perf_tap_list *staying)
{
    size_t kept = 0;

    for (size_t i = 0; i < counts->group_count; i++) {
        if (tap_list_has(staying, counts->groups[i]->tap)) {
            counts->groups[kept++] = counts->groups[i];
        } else {
            inherited_charge_rest(counts->groups[i], accounting, true);
            free_group(counts->groups[i]);
        }
    }
    counts->group_count = kept;
    list_reporting(counts);
}

void thread_counts_stop_sampling(struct thread_counts *counts)
{
    for (size_t i = 0; i < counts->group_count && counts->has_samplers; i++)
        close_sampler(counts->groups[i]);
    counts->has_samplers = false;
}

#define GROUPS_OF(index, counts, cpu, task)                                                    \
    for (size_t index = find_groups(counts, (counts)->group_count, cpu, (task)->counted_with); \
         (index) < (counts)->group_count &&                                                    \
         compare_place((counts)->groups[index], cpu, (task)->counted_with) == 0;               \
         (index)++)

void thread_counts_follow_sample(const struct thread_counts *counts, struct accounting *accounting,
                                 uint32_t cpu, struct task *task, const struct record *record)
{
    GROUPS_OF(i, counts, cpu, task)
        if (counts->groups[i]->sampler_id == record->event_id && counts->groups[i]->sampler_fd >= 0)
            inherited_take_sample(counts->groups[i], accounting, task, record->values);
}

void thread_counts_collect(const struct thread_counts *counts, struct accounting *accounting,
                           uint64_t until_ns)
{
    for (size_t i = 0; i < counts->reporting_count; i++)
        inherited_take_reports(counts->reporting[i], accounting, until_ns);
}

/* A thread's first group is never multiplexed, so its running time is the time on the CPU. */
static bool is_clock(const struct thread_counts *counts, size_t index)
{
    const struct inherited_group *const group = counts->groups[index];

    return !index || compare_place(counts->groups[index - 1], group->cpu, group->tap->where.pid);
}

/* /proc no longer shows ended threads, but the clocks have their time. Each CPU gets its share. */
static void charge_unseen_time(const struct thread_counts *counts, struct accounting *accounting)
{
    const uint64_t charged_ns = counts->charged_ns;
    uint64_t counted_ns = 0;

    for (size_t i = 0; i < counts->group_count; i++)
        if (is_clock(counts, i))
            counted_ns += counts->groups[i]->tap->held->running_ns - counts->groups[i]->running_ns;
    for (size_t i = 0; i < counts->group_count && counted_ns > charged_ns; i++) {
        const struct inherited_group *const group = counts->groups[i];
        struct cpu_account *const cpu = &accounting->cpus[group->cpu];
        const uint64_t gain_ns = group->tap->held->running_ns - group->running_ns;

        if (!is_clock(counts, i) || !gain_ns)
            continue;

        struct key_count *const time =
            &accounting_charge(accounting, THIS_INTERVAL,
                               accounting_other(accounting, cpu, OTHER_UNSEEN), cpu)
                 ->counts[KEY_TIME_NS];

        time->count += (uint64_t)((uint128)gain_ns * (counted_ns - charged_ns) / counted_ns);
        time->estimates |= ESTIMATE_POLLED;
    }
}

void thread_counts_settle(struct thread_counts *counts, struct accounting *accounting,
                          const struct interval_end *end, bool is_polled)
{
    const struct interval_charges *const open = &accounting->charges[THIS_INTERVAL];

    for (size_t i = 0; i < open->task_count && counts->group_count; i++) {
        for (const struct charge *charge = open->tasks[i]->charges[THIS_INTERVAL]; charge;
             charge = charge->next) {
            counts->charged_ns += charge->counts[KEY_TIME_NS].count;
            GROUPS_OF(j, counts, charge->cpu, open->tasks[i])
                inherited_add_time(counts->groups[j], open->tasks[i],
                                   charge->counts[KEY_TIME_NS].count);
        }
    }
    if (end && is_polled && accounting->tasks.end_count != counts->ends_seen)
        charge_unseen_time(counts, accounting);
    counts->ends_seen = end ? accounting->tasks.end_count : counts->ends_seen;
    counts->charged_ns = end ? 0 : counts->charged_ns;
    for (size_t i = 0; i < counts->group_count; i++) {
        struct inherited_group *const group = counts->groups[i];
        const struct cpu_account *const cpu = &accounting->cpus[group->cpu];

        group->has_unowned |= cpu->is_incomplete[THIS_INTERVAL] || cpu->mode == CPU_SAMPLED ||
                              cpu->was_polled || cpu->tick_count;
        if (end) {
            inherited_charge_rest(group, accounting, end->is_last);
            group->running_ns = group->tap->held->running_ns;
        } else {
            inherited_close_shares(group, accounting);
        }
    }
}

void thread_counts_keep_tasks(const struct thread_counts *counts)
{
    for (size_t i = 0; i < counts->group_count; i++)
        inherited_keep_tasks(counts->groups[i]);
}
