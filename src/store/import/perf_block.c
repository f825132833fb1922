/* Lines of perf stat that belong together may be several runs, or only repeat the last. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "perf.h"

#define ROUNDING 0.005     /* of a value with decimals, of which perf prints two */
#define ESTIMATE_ERROR 0.1 /* between a scaled sum and the sum of its scaled parts */

enum {
    MOST_PERIODS_TRIED = 64,
    MOST_CGROUPS = 1024,
};

struct block {
    struct import *import;
    const struct perf_report *report;
    struct arena arena;
};

struct sum {
    double value, error;
};

static bool is_same_event(const struct perf_count *a, const struct perf_count *b)
{
    return strcmp(a->event, b->event) == 0 && strcmp(a->place, b->place) == 0 &&
           strcmp(a->cgroup, b->cgroup) == 0;
}

/* Runs of -x have nothing between them, and a run may count an event twice. Only the order tells.
 */
static size_t lines_of_a_run(const struct perf_count *counts, size_t count)
{
    for (size_t period = 1, tried = 0; period < count && tried < MOST_PERIODS_TRIED; period++) {
        size_t same = 0;

        while (period + same < count && is_same_event(&counts[same], &counts[period + same]))
            same++;
        if (period + same == count && same >= period)
            return period;
        tried += same > 0;
    }
    return count;
}

static bool add_each_cgroup(struct block *block, const struct perf_count *counts, size_t count)
{
    struct name_index seen = {0};
    struct perf_count *chosen = NULL;
    bool has_cgroups = false;

    for (size_t i = 0; i < count; i++)
        has_cgroups |= *counts[i].cgroup != '\0';
    if (!has_cgroups)
        return perf_add_run(block->import, block->report, counts, count);
    for (size_t first = 0, cgroup_count = 0; first < count; first++) {
        void **const slot = name_index_slot(&block->arena, &seen, counts[first].cgroup);
        size_t chosen_count = 0;

        if (*slot)
            continue;
        if (++cgroup_count > MOST_CGROUPS)
            return import_fail(block->import, "a run has more than %d cgroups", MOST_CGROUPS);
        *slot = block;
        chosen = chosen ?: ARENA_NEW(&block->arena, struct perf_count, count);
        for (size_t i = first; i < count; i++)
            if (strcmp(counts[i].cgroup, counts[first].cgroup) == 0)
                chosen[chosen_count++] = counts[i];
        if (!perf_add_run(block->import, block->report, chosen, chosen_count))
            return false;
    }
    return true;
}

static struct perf_sums add_up(const struct perf_count *counts, size_t count, unsigned marks)
{
    struct perf_sums sums = {0};
    struct figure figure;

    for (const struct perf_count *it = counts; it < counts + count; it++) {
        void **const slot = name_index_slot(&sums.arena, &sums.by_event, it->event);
        struct sum *const sum = *slot = *slot ?: ARENA_NEW(&sums.arena, struct sum, 1);

        if (figure_read(it->value, marks, &figure) != FIGURE_OK)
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
    bool is_same = true;

    for (size_t i = 0; i < count && is_same; i++) {
        const struct sum *const before = name_index_find(&intervals->by_event, counts[i].event);
        const struct sum *const now = name_index_find(&sums.by_event, counts[i].event);

        is_same =
            counts[i].is_heading || (before && strstr(counts[i].event, "_time")) ||
            (before && fabs(now->value - before->value) <= 1.001 * (now->error + before->error));
    }
    arena_free(&sums.arena);
    return is_same;
}

bool perf_add_block(struct import *import, const struct perf_report *report,
                    const struct perf_count *counts, size_t count, struct perf_sums *sums)
{
    struct block block = {.import = import, .report = report};
    const bool has_intervals = !isnan(counts->time_s);
    const bool repeats =
        !has_intervals && sums->by_event.root && is_summary(counts, count, report->marks, sums);
    const size_t period =
        has_intervals || report->run_count ? count : lines_of_a_run(counts, count);
    bool added = true;

    arena_free(&sums->arena);
    *sums = add_up(counts, has_intervals ? count : 0, report->marks);
    for (size_t first = 0; first < count && added && !repeats; first += period)
        added = add_each_cgroup(&block, counts + first, MIN(period, count - first));
    arena_free(&block.arena);
    return added;
}
