#include "section.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core_types.h"
#include "counts.h"
#include "intervals.h"
#include "metrics.h"
#include "repeats.h"

#define ROUNDING 0.005     /* of a value with decimals, of which perf prints two */
#define ESTIMATE_ERROR 0.1 /* between a scaled sum and the sum of its scaled parts */

enum {
    MOST_PERIODS_TRIED = 64,
};

struct event_sum {
    double value, error;
};

static void add_run(struct import *import, const struct perf_report *report,
                    struct perf_count *first, struct perf_count *end)
{
    struct perf_run run = {
        .builder = run_builder_new(import),
        .report = report,
        .first = first,
        .end = end,
        .kind = perf_parse_column(first->column, NULL),
        .divisor = 1,
        .spread_factor = 1,
        .coverage = 1,
    };

    run_builder_use_group(run.builder, "PERF");
    perf_find_types(&run);
    perf_describe_run(&run);
    perf_check_repeats(&run);
    perf_add_intervals(&run);
    perf_settle_types(&run);
    perf_add_run_metrics(&run);
    run_builder_finish(run.builder);
}

/* Nothing separates runs of -x, and a run may count an event twice, so this seeks a period. */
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

/* Adds a run for each cgroup, in the order in which the cgroups first appear. */
static void add_each_cgroup(struct import *import, const struct perf_report *report,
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
    for (size_t first = 0, end = 0; first < count && !import->has_failed; first = end) {
        while (end < count && strcmp(counts[end].cgroup, counts[first].cgroup) == 0)
            end++;
        add_run(import, report, counts + first, counts + end);
    }
}

static struct perf_sums add_up(const struct perf_count *counts, size_t count, unsigned marks)
{
    struct perf_sums sums = {0};

    for (const struct perf_count *it = counts; it < counts + count; it++) {
        void **const slot = name_index_slot(&sums.arena, &sums.by_event, it->event);
        struct event_sum *const sum = *slot = *slot ?: ARENA_NEW(&sums.arena, struct event_sum, 1);
        const struct parsed_number number = number_read(it->value, marks);

        if (number.status != NUMBER_OK)
            continue;
        sum->value += number.value;
        sum->error += (*it->unit || number.decimals ? ROUNDING : 0) +
                      (it->coverage < 1 ? ESTIMATE_ERROR * number.value : 0);
    }
    return sums;
}

/* Whether the counts only sum up the intervals, as with --summary. perf's own times may differ. */
static bool is_summary(const struct perf_count *counts, size_t count, unsigned marks,
                       const struct perf_sums *intervals)
{
    struct perf_sums sums = add_up(counts, count, marks);
    bool is_same = true, has_count = false;

    for (size_t i = 0; i < count && is_same; i++) {
        const struct event_sum *const before =
            name_index_find(&intervals->by_event, counts[i].event);
        const struct event_sum *const now = name_index_find(&sums.by_event, counts[i].event);

        has_count |= !counts[i].is_metric_only;
        is_same =
            counts[i].is_metric_only || (before && strstr(counts[i].event, "_time")) ||
            (before && fabs(now->value - before->value) <= 1.001 * (now->error + before->error));
    }
    arena_free(&sums.arena);
    return is_same && has_count;
}

void perf_add_section(struct import *import, const struct perf_report *report,
                      struct perf_count *counts, size_t count, struct perf_sums *sums)
{
    const bool has_intervals = !isnan(counts->time_s);
    const bool repeats =
        !has_intervals && sums->by_event.root && is_summary(counts, count, report->marks, sums);
    const size_t period =
        has_intervals || report->run_count ? count : perf_lines_of_a_run(counts, count);

    arena_free(&sums->arena);
    *sums = add_up(counts, has_intervals ? count : 0, report->marks);
    for (size_t first = 0; first < count && !repeats; first += period)
        add_each_cgroup(import, report, counts + first, MIN(period, count - first));
}
