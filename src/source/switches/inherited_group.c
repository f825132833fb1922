#include "inherited_group.h"

#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"

/* If a report's exit record has not come after this time, it was lost. */
#define EXIT_RECORD_PATIENCE_NS (50 * NS_PER_MS)

enum {
    MOST_REPORT_WORDS = 64,
};

/* What one thread has been charged of a group's sum. */
struct share {
    struct task_note note;
    struct task *task;
    bool is_open, is_sampled;
    uint32_t end_age; /* for how many flushes it has waited for the reports of its ended thread */
    uint64_t covered_ns;
    size_t report_count;
    int64_t uncovered_ns; /* its time on the CPU for which it has been charged no counts */
    uint64_t charged[];   /* as in struct inherited_group */
};

struct report {
    struct perf_event_header header;
    struct task_id id;
    uint64_t count, enabled_ns, running_ns, values[MOST_REPORT_WORDS];
};

static struct share *share_of(const struct inherited_group *group, struct task *task)
{
    struct share *const share = (struct share *)task_note(
        task, group->serial,
        sizeof(*share) + (group->tap->member_count + 1) * sizeof(*share->charged));

    share->task = task;
    return share;
}

static void open_share(struct inherited_group *group, struct share *share)
{
    if (!share->is_open)
        *HEAP_PUSH(group->open, group->open_count) = share;
    share->is_open = true;
}

void inherited_add_time(struct inherited_group *group, struct task *task, uint64_t time_ns)
{
    struct share *const share = share_of(group, task);

    share->uncovered_ns += (int64_t)time_ns;
    open_share(group, share);
}

static struct key_count *counts_of(const struct inherited_group *group,
                                   struct accounting *accounting, struct task *task)
{
    return accounting_charge(accounting, THIS_INTERVAL, task, &accounting->cpus[group->cpu])
        ->counts;
}

static void cover(const struct inherited_group *group, struct accounting *accounting,
                  struct share *share, uint64_t time_ns, uint32_t estimates)
{
    struct key_count *const counts = counts_of(group, accounting, share->task);

    share->uncovered_ns -= (int64_t)time_ns;
    share->covered_ns += time_ns;
    for (size_t i = 0; i < group->tap->member_count; i++) {
        if (group->places[i]) {
            counts[group->places[i]].covered += time_ns;
            counts[group->places[i]].estimates |= estimates;
        }
    }
}

/* Raises one of a share's totals. */
static void raise_to(struct inherited_group *group, struct accounting *accounting,
                     struct share *share, size_t index, uint64_t total)
{
    const uint64_t gain = total - MIN(share->charged[index], total);

    share->charged[index] += gain;
    group->charged[index] += gain;
    if (index == group->tap->member_count && group->tap->multiplexed && gain)
        cover(group, accounting, share, gain, 0);
    else if (index < group->tap->member_count && group->places[index] && gain)
        counts_of(group, accounting, share->task)[group->places[index]].count += gain;
}

void inherited_take_sample(struct inherited_group *group, struct accounting *accounting,
                           struct task *task, const struct perf_values *own)
{
    const size_t member_count = group->tap->member_count;
    struct share *const share = share_of(group, task);

    if (own->count < member_count)
        return;
    for (size_t i = 0; i <= member_count; i++)
        raise_to(group, accounting, share, i, i < member_count ? own->values[i] : own->running_ns);
    share->is_sampled = true;
    open_share(group, share);
}

/* Returns false if the thread's exit record has not been followed yet. */
static bool take_report(struct inherited_group *group, struct accounting *accounting, size_t member,
                        const struct report *report)
{
    struct task *const task = task_table_find(&accounting->tasks, report->id.tid);
    const size_t count = group->reporter_fd >= 0 ? group->tap->member_count : 1;
    /* The kernel takes the group apart from its end, so a member may be alone. */
    const size_t index = report->count > 1 ? member : 0;

    if (report->header.type != PERF_RECORD_READ || index + count > MOST_REPORT_WORDS ||
        index + count + (group->reporter_fd >= 0) > report->count ||
        (!report->running_ns && !report->values[index]))
        return true;
    if (!task || !task->has_ended)
        return false;

    struct share *const share = share_of(group, task);

    for (size_t i = 0; i < count; i++)
        raise_to(group, accounting, share, member + i, report->values[index + i]);
    raise_to(group, accounting, share, group->tap->member_count, report->running_ns);
    share->report_count += count;
    open_share(group, share);
    return true;
}

void inherited_take_reports(struct inherited_group *group, struct accounting *accounting,
                            uint64_t until_ns)
{
    for (size_t i = 0; i < group->report_ring_count; i++) {
        struct report_ring *const reports = &group->reports[i];
        struct mmap_ring *const ring = &reports->ring;
        struct report report;

        mmap_ring_begin(ring);
        for (uint64_t tail = ring->tail; mmap_ring_next(ring, &report, sizeof(report));
             tail = ring->tail) {
            const bool was_seen = tail < reports->seen_head;

            if (take_report(group, accounting, i, &report) ||
                (was_seen && until_ns > reports->seen_ns + EXIT_RECORD_PATIENCE_NS))
                continue;
            if (!was_seen) {
                reports->seen_head = ring->head;
                reports->seen_ns = clock_now_ns();
            }
            ring->head = ring->tail = tail;
        }
    }
}

static void cover_the_rest(const struct inherited_group *group, struct accounting *accounting,
                           struct share *share)
{
    if (!group->tap->multiplexed)
        cover(group, accounting, share, (uint64_t)MAX(share->uncovered_ns, 0), 0);
}

/* A thread that has had only samples is covered as far as those reach. */
static void cover_sampled_time(const struct inherited_group *group, struct accounting *accounting,
                               struct share *share)
{
    const uint64_t running_ns = share->charged[group->tap->member_count];

    if (!group->tap->multiplexed && running_ns > share->covered_ns)
        cover(group, accounting, share,
              MIN(running_ns - share->covered_ns, (uint64_t)MAX(share->uncovered_ns, 0)), 0);
}

static bool is_known_in_full(const struct inherited_group *group,
                             const struct accounting *accounting, const struct share *share)
{
    const struct cpu_account *const cpu = &accounting->cpus[group->cpu];

    if (share->task->has_ended)
        return share->report_count >= group->tap->member_count;
    return group->samples_switches && share->is_sampled && cpu->running &&
           cpu->running != share->task && !cpu->is_incomplete[THIS_INTERVAL];
}

/* The rest goes to `other`, so a table must not scale up what the share has. */
static void give_up(struct inherited_group *group, struct accounting *accounting,
                    struct share *share)
{
    if (share->is_sampled && !group->tap->multiplexed) {
        cover_sampled_time(group, accounting, share);
        cover(group, accounting, share, 0, ESTIMATE_INCOMPLETE | ESTIMATE_UNSCALED);
    }
    share->uncovered_ns = 0;
    share->is_open = false;
    group->has_unowned = true;
}

static void close_shares(struct inherited_group *group, struct accounting *accounting,
                         bool gives_up_ended)
{
    size_t kept = 0;

    for (size_t i = 0; i < group->open_count; i++) {
        struct share *const share = group->open[i];

        if (is_known_in_full(group, accounting, share)) {
            cover_the_rest(group, accounting, share);
            share->is_open = false;
        } else if (gives_up_ended && share->task->has_ended && share->end_age++) {
            give_up(group, accounting, share);
        } else {
            group->open[kept++] = share;
        }
    }
    group->open_count = kept;
}

void inherited_close_shares(struct inherited_group *group, struct accounting *accounting)
{
    close_shares(group, accounting, true);
}

static uint64_t rest_of(const struct inherited_group *group, size_t index)
{
    const struct perf_values *const held = group->tap->held;
    const uint64_t total =
        index < group->tap->member_count ? held->values[index] : held->running_ns;

    return total - MIN(group->charged[index], total);
}

/* Returns the share that alone can have caused the rest, or NULL. */
static struct share *find_cause(const struct inherited_group *group,
                                const struct accounting *accounting)
{
    struct task *const first = task_table_find(&accounting->tasks, group->tap->where.pid);

    if (first && first->counted_with == first->tid && !first->has_forked &&
        accounting->tasks.losses == 1)
        return group->open_count || rest_of(group, group->tap->member_count)
                   ? share_of(group, first)
                   : NULL;
    return group->open_count == 1 && !group->has_unowned ? group->open[0] : NULL;
}

static void charge_other(struct inherited_group *group, struct accounting *accounting)
{
    struct task *const other =
        accounting_other(accounting, &accounting->cpus[group->cpu], OTHER_UNSEEN);

    while (group->open_count)
        give_up(group, accounting, group->open[--group->open_count]);
    for (size_t i = 0; i <= group->tap->member_count; i++) {
        const uint64_t rest = rest_of(group, i);

        group->charged[i] += rest;
        /* A count that ran for only a part of the time cannot be scaled without an owner. */
        if (rest && i < group->tap->member_count && group->places[i] && !group->tap->multiplexed)
            counts_of(group, accounting, other)[group->places[i]].count += rest;
    }
    group->has_unowned = false;
}

void inherited_charge_rest(struct inherited_group *group, struct accounting *accounting,
                           bool is_last)
{
    close_shares(group, accounting, false);

    struct share *const cause = find_cause(group, accounting);
    const bool may_learn_more = !is_last && (group->reports || group->sampler_fd >= 0);

    if (cause) {
        for (size_t i = 0; i <= group->tap->member_count; i++)
            raise_to(group, accounting, cause, i, cause->charged[i] + rest_of(group, i));
        cover_the_rest(group, accounting, cause);
        cause->report_count = cause->task->has_ended ? group->tap->member_count : 0;
        while (group->open_count)
            group->open[--group->open_count]->is_open = false;
    } else if (!may_learn_more || (group->has_unowned && !group->open_count)) {
        charge_other(group, accounting);
    } else {
        close_shares(group, accounting, true);
        for (size_t i = 0; i < group->open_count; i++)
            cover_sampled_time(group, accounting, group->open[i]);
    }
}

void inherited_keep_tasks(const struct inherited_group *group)
{
    for (size_t i = 0; i < group->open_count; i++)
        group->open[i]->task->is_kept = true;
}
