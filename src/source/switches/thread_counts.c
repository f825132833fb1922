#include "thread_counts.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "family.h"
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

static void unmap_reports(struct family *family)
{
    while (family->report_ring_count)
        mmap_ring_unmap(&family->reports[--family->report_ring_count].ring);
    free(family->reports);
    family->reports = NULL;
}

static void close_reporter(struct family *family)
{
    if (family->reporter_fd < 0)
        return;
    unmap_reports(family);
    close(family->reporter_fd);
    family->reporter_fd = -1;
}

static void close_sampler(struct family *family)
{
    close_reporter(family);
    if (family->sampler_fd >= 0)
        close(family->sampler_fd);
    family->sampler_fd = -1;
    family->samples_switches = false;
}

static void free_family(struct family *family)
{
    close_sampler(family);
    unmap_reports(family);
    free(family->places);
    free(family->charged);
    free((void *)family->open);
    free(family);
}

void thread_counts_free(struct thread_counts *counts)
{
    for (size_t i = 0; i < counts->family_count; i++)
        free_family(counts->families[i]);
    if (counts->unclone_fd >= 0)
        close(counts->unclone_fd);
    free((void *)counts->families);
    free((void *)counts->reporting);
}

/* Linux takes an inherited event that samples its group from 6.12 on. */
static void open_sampler(struct family *family, const struct rings *rings, uint64_t period_ns)
{
    const struct perf_tap *const tap = family->tap;
    struct perf_event_attr attr = rings_attributes(
        rings->is_cpu_wide ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_CPU_CLOCK);

    attr.sample_period = rings->is_cpu_wide ? 1 : period_ns;
    attr.sample_type |= PERF_SAMPLE_READ;
    attr.read_format = RECORD_READ_FORMAT;
    attr.inherit = true;
    attr.exclude_kernel = !rings->is_cpu_wide;
    family->sampler_fd = rings_attach(rings, &attr, &tap->where, tap->fds[0]);
    family->samples_switches = rings->is_cpu_wide && family->sampler_fd >= 0;
    if (family->sampler_fd >= 0)
        ioctl(family->sampler_fd, PERF_EVENT_IOC_ID, &family->sampler_id);
}

/*
 * A thread reports all its events from the CPU on which it ends. A ring bears only one writer at a
 * time, and the kernel keeps apart only the copies of one event. So each member has its own ring.
 */
static void map_reports(struct family *family, const struct rings *rings, const int *fds,
                        size_t fd_count)
{
    size_t *const count = &family->report_ring_count;

    for (size_t pages = MOST_REPORT_PAGES; pages && !family->reports; pages /= 2) {
        family->reports = must_have(calloc(fd_count, sizeof(*family->reports)));
        while (*count < fd_count &&
               mmap_ring_map(&family->reports[*count].ring, fds[*count], pages))
            ++*count;
        if (*count < fd_count)
            unmap_reports(family);
    }
    for (size_t i = 0; i < *count; i++)
        rings_watch(rings, fds[i]);
}

/*
 * A thread loses its events before its last switch, so samples miss the end of its life. This
 * member reports the group then. Unlike inherit_stat on the counters, it can be closed in a storm.
 * It needs the sampler, which keeps the kernel from swapping the events of two threads.
 */
static void open_reporter(struct family *family, const struct rings *rings)
{
    struct perf_event_attr attr = rings_attributes(PERF_COUNT_SW_DUMMY);

    attr.read_format = PERF_VALUES_FORMAT;
    attr.inherit = attr.inherit_stat = true;
    family->reporter_fd = perf_open_attr(&attr, &family->tap->where, family->tap->fds[0]);
    if (family->reporter_fd >= 0 && rings_may_keep(family->reporter_fd))
        map_reports(family, rings, &family->reporter_fd, 1);
    if (!family->reports)
        close_reporter(family);
}

static int compare_place(const struct family *family, uint32_t cpu, pid_t thread)
{
    if (family->cpu != cpu)
        return family->cpu < cpu ? -1 : 1;
    return (family->tap->where.pid > thread) - (family->tap->where.pid < thread);
}

static int compare_families(const void *left, const void *right)
{
    const struct family *const a = *(struct family *const *)left;
    const struct family *const b = *(struct family *const *)right;

    return compare_place(a, b->cpu, b->tap->where.pid)
               ?: (a->serial > b->serial) - (a->serial < b->serial);
}

/* Returns the index of the first family that is not before this CPU and first thread. */
static size_t find_families(const struct thread_counts *counts, size_t count, uint32_t cpu,
                            pid_t thread)
{
    size_t low = 0;

    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (compare_place(counts->families[middle], cpu, thread) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct family *new_family(struct thread_counts *counts, struct tally *tally,
                                 const struct rings *rings, const struct perf_tap *tap)
{
    struct family *const family = must_have(calloc(1, sizeof(*family)));
    struct task *const first = task_table_find(&tally->tasks, tap->where.pid);

    *family = (struct family){tap, ++tally->last_group_serial, (uint32_t)tap->where.cpu,
                              .sampler_fd = -1, .reporter_fd = -1};
    family->places = must_have(calloc(tap->member_count, sizeof(*family->places)));
    family->charged = must_have(calloc(tap->member_count + 1, sizeof(*family->charged)));
    if (first)
        first->counted_with = first->tid;
    if (counts->family_count < MOST_REPORTING && tap->where.reports_exits)
        map_reports(family, rings, tap->fds, tap->member_count);
    /* A member that joined after a fork would spoil every read of the group. */
    else if (counts->family_count < MOST_REPORTING && tally->target->held)
        open_reporter(family, rings);
    if (tally->target->held)
        open_sampler(family, rings,
                     tally->target->tracking[BREAKDOWN_TASKS] == TRACKING_NAMED
                         ? NAMED_TIMER_PERIOD_NS
                         : TIMER_PERIOD_NS);
    if (family->sampler_fd < 0)
        close_reporter(family);
    counts->has_samplers |= family->sampler_fd >= 0;
    return *HEAP_PUSH(counts->families, counts->family_count) = family;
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
    for (size_t i = 0; i < counts->family_count; i++)
        if (counts->families[i]->reports)
            *HEAP_PUSH(counts->reporting, counts->reporting_count) = counts->families[i];
}

void thread_counts_add(struct thread_counts *counts, struct tally *tally, const struct rings *rings,
                       const struct tracker_context *context)
{
    const size_t old_count = counts->family_count;

    for (size_t i = 0; i < context->taps.count; i++) {
        const struct perf_tap *const tap = context->taps.items[i];
        const uint32_t cpu = (uint32_t)tap->where.cpu;
        struct family *family = NULL;

        if (cpu >= tally->cpu_count)
            continue;
        for (size_t j = find_families(counts, old_count, cpu, tap->where.pid);
             j < old_count && compare_place(counts->families[j], cpu, tap->where.pid) == 0; j++)
            family = counts->families[j]->tap == tap ? counts->families[j] : family;
        family = family ?: new_family(counts, tally, rings, tap);
        tap_place_members(tap, context->schema, &tally->cpus[cpu], family->places);
        prevent_swaps(counts, tap);
    }
    if (counts->family_count)
        qsort((void *)counts->families, counts->family_count, sizeof(struct family *),
              compare_families);
    list_reporting(counts);
}

void thread_counts_leave(struct thread_counts *counts, struct tally *tally,
                         const struct perf_tap_list *staying)
{
    size_t kept = 0;

    for (size_t i = 0; i < counts->family_count; i++) {
        if (tap_list_has(staying, counts->families[i]->tap)) {
            counts->families[kept++] = counts->families[i];
        } else {
            family_charge_rest(counts->families[i], tally, true);
            free_family(counts->families[i]);
        }
    }
    counts->family_count = kept;
    list_reporting(counts);
}

void thread_counts_stop_sampling(struct thread_counts *counts)
{
    for (size_t i = 0; i < counts->family_count && counts->has_samplers; i++)
        close_sampler(counts->families[i]);
    counts->has_samplers = false;
}

#define FAMILIES_OF(index, counts, cpu, task)                                                     \
    for (size_t index = find_families(counts, (counts)->family_count, cpu, (task)->counted_with); \
         (index) < (counts)->family_count &&                                                      \
         compare_place((counts)->families[index], cpu, (task)->counted_with) == 0;                \
         (index)++)

void thread_counts_follow_sample(const struct thread_counts *counts, struct tally *tally,
                                 uint32_t cpu, struct task *task, const struct record *record)
{
    FAMILIES_OF(i, counts, cpu, task)
        if (counts->families[i]->sampler_id == record->event_id &&
            counts->families[i]->sampler_fd >= 0)
            family_take_sample(counts->families[i], tally, task, record->values);
}

void thread_counts_collect(const struct thread_counts *counts, struct tally *tally,
                           uint64_t until_ns)
{
    for (size_t i = 0; i < counts->reporting_count; i++)
        family_take_reports(counts->reporting[i], tally, until_ns);
}

/* A thread's first group is never multiplexed, so its running time is the time on the CPU. */
static bool is_clock(const struct thread_counts *counts, size_t index)
{
    const struct family *const family = counts->families[index];

    return !index ||
           compare_place(counts->families[index - 1], family->cpu, family->tap->where.pid);
}

/* /proc no longer shows ended threads, but the clocks have their time. Each CPU gets its share. */
static void charge_unseen_time(const struct thread_counts *counts, struct tally *tally)
{
    const uint64_t charged_ns = counts->charged_ns;
    uint64_t counted_ns = 0;

    for (size_t i = 0; i < counts->family_count; i++)
        if (is_clock(counts, i))
            counted_ns +=
                counts->families[i]->tap->held->running_ns - counts->families[i]->running_ns;
    for (size_t i = 0; i < counts->family_count && counted_ns > charged_ns; i++) {
        const struct family *const family = counts->families[i];
        struct cpu_account *const cpu = &tally->cpus[family->cpu];
        const uint64_t gain_ns = family->tap->held->running_ns - family->running_ns;

        if (!is_clock(counts, i) || !gain_ns)
            continue;

        struct key_count *const time =
            &tally_charge(tally, THIS_INTERVAL, tally_other(tally, cpu, OTHER_UNSEEN), cpu)
                 ->counts[KEY_TIME_NS];

        time->count += (uint64_t)((uint128)gain_ns * (counted_ns - charged_ns) / counted_ns);
        time->estimates |= ESTIMATE_POLLED;
    }
}

void thread_counts_settle(struct thread_counts *counts, struct tally *tally,
                          const struct interval_end *end, bool is_polled)
{
    const struct interval_charges *const open = &tally->charges[THIS_INTERVAL];

    for (size_t i = 0; i < open->task_count && counts->family_count; i++) {
        for (const struct charge *charge = open->tasks[i]->charges[THIS_INTERVAL]; charge;
             charge = charge->next) {
            counts->charged_ns += charge->counts[KEY_TIME_NS].count;
            FAMILIES_OF(j, counts, charge->cpu, open->tasks[i])
                family_add_time(counts->families[j], open->tasks[i],
                                charge->counts[KEY_TIME_NS].count);
        }
    }
    if (end && is_polled && tally->tasks.end_count != counts->ends_seen)
        charge_unseen_time(counts, tally);
    counts->ends_seen = end ? tally->tasks.end_count : counts->ends_seen;
    counts->charged_ns = end ? 0 : counts->charged_ns;
    for (size_t i = 0; i < counts->family_count; i++) {
        struct family *const family = counts->families[i];
        const struct cpu_account *const cpu = &tally->cpus[family->cpu];

        family->has_strays |= cpu->is_incomplete[THIS_INTERVAL] || cpu->mode == CPU_SAMPLED ||
                              cpu->was_polled || cpu->tick_count;
        if (end) {
            family_charge_rest(family, tally, end->is_last);
            family->running_ns = family->tap->held->running_ns;
        } else {
            family_close_shares(family, tally);
        }
    }
}

void thread_counts_keep_tasks(const struct thread_counts *counts)
{
    for (size_t i = 0; i < counts->family_count; i++)
        family_keep_tasks(counts->families[i]);
}
