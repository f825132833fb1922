#include "durations.h"

#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/heap.h"

void durations_free(struct durations *durations)
{
    free(durations->sums);
}

static bool is_same(struct site a, struct site b)
{
    return a.kind == b.kind && a.number == b.number;
}

static struct duration_sum *find_sum(const struct durations *durations, struct site site)
{
    for (size_t i = 0; i < durations->sum_count; i++)
        if (is_same(durations->sums[i].site, site))
            return &durations->sums[i];
    return NULL;
}

/* An interrupt can come between taking a record's time and writing it, and is then misplaced. */
static bool is_overtaken(struct durations *durations, uint64_t time_ns)
{
    const bool is_late = time_ns < durations->latest_ns;

    durations->latest_ns = MAX(durations->latest_ns, time_ns);
    return is_late;
}

void durations_enter(struct durations *durations, struct site site, uint64_t time_ns)
{
    if (durations->depth == NESTING_LIMIT)
        durations_break(durations);
    durations->stack[durations->depth++] =
        (struct open_interrupt){site, time_ns, .is_spoilt = is_overtaken(durations, time_ns)};
}

void durations_exit(struct durations *durations, struct site site, uint64_t time_ns, double weight)
{
    const struct open_interrupt *const ended =
        durations->depth ? &durations->stack[--durations->depth] : NULL;

    if (is_overtaken(durations, time_ns) || !ended || ended->is_spoilt ||
        !is_same(ended->site, site)) {
        durations_break(durations);
        return;
    }

    const uint64_t whole_ns = time_ns - ended->entry_ns, own_ns = whole_ns - ended->nested_ns;
    struct duration_sum *sum = find_sum(durations, site);

    if (durations->depth)
        durations->stack[durations->depth - 1].nested_ns += whole_ns;
    if (!sum && durations->sum_count == TIMED_SOURCE_LIMIT)
        return;
    if (!sum) {
        sum = HEAP_PUSH(durations->sums, durations->sum_count);
        *sum = (struct duration_sum){.site = site};
    }
    sum->count++;
    sum->total_ns += own_ns;
    sum->weight += weight;
    sum->weighted_ns += weight * (double)own_ns;
}

void durations_break(struct durations *durations)
{
    durations->depth = 0;
}

struct duration_sum durations_take(struct durations *durations, struct site site)
{
    struct duration_sum *const sum = find_sum(durations, site);
    const struct duration_sum empty = {.site = site}, taken = sum ? *sum : empty;

    if (sum)
        *sum = empty;
    return taken;
}
