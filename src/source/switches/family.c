#include "family.h"

#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"

/* If a report's exit record has not come after this time, it was lost. */
#define EXIT_RECORD_PATIENCE_NS (50 * NS_PER_MS)

enum {
    MOST_REPORT_WORDS = 64,
};

/* What one thread has been charged of a family's sum. */
struct share {
    struct task_note note;
    struct task *task;
    bool is_open, is_sampled;
    uint32_t end_age; /* for how many flushes it has waited for the reports of its ended thread */
    uint64_t covered_ns;
    size_t report_count;
    int64_t uncovered_ns; /* its time on the CPU for which it has been charged no counts */
    uint64_t charged[];   /* as in struct family */
};

struct report {
    struct perf_event_header header;
    struct task_id id;
    uint64_t count, enabled_ns, running_ns, values[MOST_REPORT_WORDS];
};

static struct share *share_of(const struct family *family, struct task *task)
{
    struct share *const share = (struct share *)task_note(
        task, family->serial,
        sizeof(*share) + (family->tap->member_count + 1) * sizeof(*share->charged));

    share->task = task;
    return share;
}

static void open_share(struct family *family, struct share *share)
{
    if (!share->is_open)
        *HEAP_PUSH(family->open, family->open_count) = share;
    share->is_open = true;
}

void family_add_time(struct family *family, struct task *task, uint64_t time_ns)
{
    struct share *const share = share_of(family, task);

    share->uncovered_ns += (int64_t)time_ns;
    open_share(family, share);
}

static struct key_count *counts_of(const struct family *family, struct tally *tally,
                                   struct task *task)
{
    return tally_charge(tally, THIS_INTERVAL, task, &tally->cpus[family->cpu])->counts;
}

static void cover(const struct family *family, struct tally *tally, struct share *share,
                  uint64_t time_ns, uint32_t estimates)
{
    struct key_count *const counts = counts_of(family, tally, share->task);

    share->uncovered_ns -= (int64_t)time_ns;
    share->covered_ns += time_ns;
    for (size_t i = 0; i < family->tap->member_count; i++) {
        if (family->places[i]) {
            counts[family->places[i]].covered += time_ns;
            counts[family->places[i]].estimates |= estimates;
        }
    }
}

/* Raises one of a share's totals. */
static void raise_to(struct family *family, struct tally *tally, struct share *share, size_t index,
                     uint64_t total)
{
    const uint64_t gain = total - MIN(share->charged[index], total);

    share->charged[index] += gain;
    family->charged[index] += gain;
    if (index == family->tap->member_count && family->tap->multiplexed && gain)
        cover(family, tally, share, gain, 0);
    else if (index < family->tap->member_count && family->places[index] && gain)
        counts_of(family, tally, share->task)[family->places[index]].count += gain;
}

void family_take_sample(struct family *family, struct tally *tally, struct task *task,
                        const struct perf_values *own)
{
    const size_t member_count = family->tap->member_count;
    struct share *const share = share_of(family, task);

    if (own->count < member_count)
        return;
    for (size_t i = 0; i <= member_count; i++)
        raise_to(family, tally, share, i, i < member_count ? own->values[i] : own->running_ns);
    share->is_sampled = true;
    open_share(family, share);
}

/* Returns false if the thread's exit record has not been followed yet. */
static bool take_report(struct family *family, struct tally *tally, size_t member,
                        const struct report *report)
{
    struct task *const task = task_table_find(&tally->tasks, report->id.tid);
    const size_t count = family->reporter_fd >= 0 ? family->tap->member_count : 1;
    /* The kernel takes the group apart from its end, so a member may be alone. */
    const size_t index = report->count > 1 ? member : 0;

    if (report->header.type != PERF_RECORD_READ || index + count > MOST_REPORT_WORDS ||
        index + count + (family->reporter_fd >= 0) > report->count ||
        (!report->running_ns && !report->values[index]))
        return true;
    if (!task || !task->has_ended)
        return false;

    struct share *const share = share_of(family, task);

    for (size_t i = 0; i < count; i++)
        raise_to(family, tally, share, member + i, report->values[index + i]);
    raise_to(family, tally, share, family->tap->member_count, report->running_ns);
    share->report_count += count;
    open_share(family, share);
    return true;
}

void family_take_reports(struct family *family, struct tally *tally, uint64_t until_ns)
{
    for (size_t i = 0; i < family->report_ring_count; i++) {
        struct report_ring *const reports = &family->reports[i];
        struct mmap_ring *const ring = &reports->ring;
        struct report report;

        mmap_ring_begin(ring);
        for (uint64_t tail = ring->tail; mmap_ring_next(ring, &report, sizeof(report));
             tail = ring->tail) {
            const bool was_seen = tail < reports->seen_head;

            if (take_report(family, tally, i, &report) ||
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

static void cover_the_rest(const struct family *family, struct tally *tally, struct share *share)
{
    if (!family->tap->multiplexed)
        cover(family, tally, share, (uint64_t)MAX(share->uncovered_ns, 0), 0);
}

/* A thread that has had only samples is covered as far as those reach. */
static void cover_sampled_time(const struct family *family, struct tally *tally,
                               struct share *share)
{
    const uint64_t running_ns = share->charged[family->tap->member_count];

    if (!family->tap->multiplexed && running_ns > share->covered_ns)
        cover(family, tally, share,
              MIN(running_ns - share->covered_ns, (uint64_t)MAX(share->uncovered_ns, 0)), 0);
}

static bool is_known_in_full(const struct family *family, const struct tally *tally,
                             const struct share *share)
{
    const struct cpu_account *const cpu = &tally->cpus[family->cpu];

    if (share->task->has_ended)
        return share->report_count >= family->tap->member_count;
    return family->samples_switches && share->is_sampled && cpu->running &&
           cpu->running != share->task && !cpu->is_incomplete[THIS_INTERVAL];
}

/* The rest goes to `other`, so a table must not scale up what the share has. */
static void give_up(struct family *family, struct tally *tally, struct share *share)
{
    if (share->is_sampled && !family->tap->multiplexed) {
        cover_sampled_time(family, tally, share);
        cover(family, tally, share, 0, ESTIMATE_INCOMPLETE | ESTIMATE_UNSCALED);
    }
    share->uncovered_ns = 0;
    share->is_open = false;
    family->has_strays = true;
}

static void close_shares(struct family *family, struct tally *tally, bool gives_up_ended)
{
    size_t kept = 0;

    for (size_t i = 0; i < family->open_count; i++) {
        struct share *const share = family->open[i];

        if (is_known_in_full(family, tally, share)) {
            cover_the_rest(family, tally, share);
            share->is_open = false;
        } else if (gives_up_ended && share->task->has_ended && share->end_age++) {
            give_up(family, tally, share);
        } else {
            family->open[kept++] = share;
        }
    }
    family->open_count = kept;
}

void family_close_shares(struct family *family, struct tally *tally)
{
    close_shares(family, tally, true);
}

static uint64_t rest_of(const struct family *family, size_t index)
{
    const struct perf_values *const held = family->tap->held;
    const uint64_t total =
        index < family->tap->member_count ? held->values[index] : held->running_ns;

    return total - MIN(family->charged[index], total);
}

/* Returns the share that alone can have caused the rest, or NULL. */
static struct share *find_cause(const struct family *family, const struct tally *tally)
{
    struct task *const first = task_table_find(&tally->tasks, family->tap->where.pid);

    if (first && first->counted_with == first->tid && !first->has_forked &&
        tally->tasks.losses == 1)
        return family->open_count || rest_of(family, family->tap->member_count)
                   ? share_of(family, first)
                   : NULL;
    return family->open_count == 1 && !family->has_strays ? family->open[0] : NULL;
}

static void charge_other(struct family *family, struct tally *tally)
{
    struct task *const other = tally_other(tally, &tally->cpus[family->cpu], OTHER_UNSEEN);

    while (family->open_count)
        give_up(family, tally, family->open[--family->open_count]);
    for (size_t i = 0; i <= family->tap->member_count; i++) {
        const uint64_t rest = rest_of(family, i);

        family->charged[i] += rest;
        /* A count that ran for only a part of the time cannot be scaled without an owner. */
        if (rest && i < family->tap->member_count && family->places[i] && !family->tap->multiplexed)
            counts_of(family, tally, other)[family->places[i]].count += rest;
    }
    family->has_strays = false;
}

void family_charge_rest(struct family *family, struct tally *tally, bool is_last)
{
    close_shares(family, tally, false);

    struct share *const cause = find_cause(family, tally);
    const bool may_learn_more = !is_last && (family->reports || family->sampler_fd >= 0);

    if (cause) {
        for (size_t i = 0; i <= family->tap->member_count; i++)
            raise_to(family, tally, cause, i, cause->charged[i] + rest_of(family, i));
        cover_the_rest(family, tally, cause);
        cause->report_count = cause->task->has_ended ? family->tap->member_count : 0;
        while (family->open_count)
            family->open[--family->open_count]->is_open = false;
    } else if (!may_learn_more || (family->has_strays && !family->open_count)) {
        charge_other(family, tally);
    } else {
        close_shares(family, tally, true);
        for (size_t i = 0; i < family->open_count; i++)
            cover_sampled_time(family, tally, family->open[i]);
    }
}

void family_keep_tasks(const struct family *family)
{
    for (size_t i = 0; i < family->open_count; i++)
        family->open[i]->task->is_kept = true;
}
