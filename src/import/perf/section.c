/* Lines of perf stat that belong together may be several runs, or only repeat the last. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "import/perf/parse/count.h"

#define ROUNDING 0.005     /* of a value with decimals, of which perf prints two */
#define ESTIMATE_ERROR 0.1 /* between a scaled sum and the sum of its scaled parts */

enum {
    MOST_PERIODS_TRIED = 64,
};

struct sum {
    double value, error;
};

bool perf_is_same_event(const struct perf_count *a, const struct perf_count *b)
{
    return strcmp(a->event, b->event) == 0 && strcmp(a->place, b->place) == 0 &&
           strcmp(a->cgroup, b->cgroup) == 0;
}

/* Runs of -x have nothing between them, and a run may count an event twice. Only the order tells.
 */
size_t perf_lines_of_a_run(const struct perf_count *counts, size_t count)
{
    for (size_t period = 1, tried = 0; period < count && tried < MOST_PERIODS_TRIED; period++) {
        size_t same = 0;

        while (period + same < count && perf_is_same_event(&counts[same], &counts[period + same]))
            same++;
        if (period + same == count && same >= period)
            return period;
        tried += same > 0;
    }
    return count;
}

static int order_by_cgroup(const void *left, const void *right, void *firsts)
{
    const struct perf_count *const a = left, *const b = right;
    const uint32_t *const a_first = name_index_find(firsts, a->cgroup);
    const uint32_t *const b_first = name_index_find(firsts, b->cgroup);

    return (int)*a_first - (int)*b_first ?: (int)a->line_number - (int)b->line_number;
}

/* The cgroups keep the order in which they first come. */
static bool add_each_cgroup(struct import *import, const struct perf_report *report,
                            struct perf_count *counts, size_t count)
{
    struct arena arena = {0};
    struct name_index firsts = {0};
    size_t cgroup_count = 0;

    for (size_t i = 0; i < count; i++) {
        void **const first = name_index_slot(&arena, &firsts, counts[i].cgroup);

        cgroup_count += !*first;
        *first = *first ?: ARENA_COPY(&arena, &counts[i].line_number, 1);
    }
    if (cgroup_count > 1)
        qsort_r(counts, count, sizeof(*counts), order_by_cgroup, &firsts);
    arena_free(&arena);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(counts[end].cgroup, counts[first].cgroup) == 0)
            end++;
        if (!perf_add_run(import, report, counts + first, end - first))
            return false;
    }
    return true;
}

static struct perf_sums add_up(const struct perf_count *counts, size_t count, unsigned marks)
{
    struct perf_sums sums = {0};
    struct parsed_number figure;

    for (const struct perf_count *it = counts; it < counts + count; it++) {
        void **const slot = name_index_slot(&sums.arena, &sums.by_event, it->event);
        struct sum *const sum = *slot = *slot ?: ARENA_NEW(&sums.arena, struct sum, 1);

        if (number_read(it->value, marks, &figure) != NUMBER_OK)
            continue;
        sum->value += figure.value;
        sum->error += (*it->unit || figure.decimals ? ROUNDING : 0) +
                      (it->coverage < 1 ? ESTIMATE_ERROR * figure.value : 0);
    }
    return sums;
}

/* --summary repeats what the intervals told. Only perf's own clocks have gone on. */
static bool is_summary(const struct perf_count *counts, size_t count, unsigned marks,
                       const struct perf_sums *intervals)
{
    struct perf_sums sums = add_up(counts, count, marks);
    bool is_same = true, has_count = false;

    for (size_t i = 0; i < count && is_same; i++) {
        const struct sum *const before = name_index_find(&intervals->by_event, counts[i].event);
        const struct sum *const now = name_index_find(&sums.by_event, counts[i].event);

        has_count |= !counts[i].is_heading;
        is_same =
            counts[i].is_heading || (before && strstr(counts[i].event, "_time")) ||
            (before && fabs(now->value - before->value) <= 1.001 * (now->error + before->error));
    }
    arena_free(&sums.arena);
    return is_same && has_count;
}

bool perf_add_block(struct import *import, const struct perf_report *report,
                    struct perf_count *counts, size_t count, struct perf_sums *sums)
{
    const bool has_intervals = !isnan(counts->time_s);
    const bool repeats =
        !has_intervals && sums->by_event.root && is_summary(counts, count, report->marks, sums);
    const size_t period =
        has_intervals || report->run_count ? count : perf_lines_of_a_run(counts, count);
    bool added = true;

    arena_free(&sums->arena);
    *sums = add_up(counts, has_intervals ? count : 0, report->marks);
    for (size_t first = 0; first < count && added && !repeats; first += period)
        added = add_each_cgroup(import, report, counts + first, MIN(period, count - first));
    return added;
}
