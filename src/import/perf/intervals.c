#include "intervals.h"

#include <math.h>

#include "counts.h"

#define CLOCK_TOLERANCE 0.05

enum {
    INTERVALS_PER_HEADING = 25, /* perf repeats its heading after this many intervals. */
};

struct perf_interval {
    const struct perf_count *first;
    size_t count; /* 0 after the last interval */
    double end_s;
    double clock_s; /* the first count of CPU time in it; or NaN */
};

static struct perf_interval interval_at(const struct perf_run *run, const struct perf_count *first)
{
    struct perf_interval interval = {first, 0, first < run->end ? first->time_s : NAN, NAN};

    for (const struct perf_count *it = first; it < run->end && !(it->time_s > first->time_s);
         it++) {
        interval.count++;
        if (isnan(interval.clock_s))
            interval.clock_s = perf_cpu_time_s(run, it);
    }
    return interval;
}

/* Whether the CPU time per second agrees in two intervals of these lengths. That tells nothing, and
 * gives false, if `b` was less than half busy. */
static bool clocks_show(struct perf_interval a, double a_length_s, struct perf_interval b,
                        double b_length_s)
{
    return b.clock_s > b_length_s / 2 &&
           fabs(a.clock_s / a_length_s / (b.clock_s / b_length_s) - 1) < CLOCK_TOLERANCE;
}

/* The first interval began at 0, unless the log has lost its start. Returns NaN if unknown. */
static double first_length_s(const struct perf_run *run, struct perf_interval first,
                             struct perf_interval second)
{
    const double step_s = second.end_s - first.end_s;
    const bool has_heading = run->report->has_heading;

    if (import_is_one_interval(first.end_s, step_s) ||
        clocks_show(first, first.end_s, second, step_s))
        return first.end_s;
    if (clocks_show(first, step_s, second, step_s))
        return step_s;
    if (second.first + second.count < run->end)
        return has_heading && first.end_s < INTERVALS_PER_HEADING * step_s ? first.end_s : step_s;
    /* The second interval is the last, which the end of the command may have cut short. */
    if (has_heading)
        return first.end_s;
    if (step_s > 1 - CLOCK_TOLERANCE && first.end_s > IMPORT_SUSPECT_GROWTH * step_s)
        return step_s;
    return first.end_s < IMPORT_LONGEST_USUAL_S ? first.end_s : NAN;
}

/* A long step means that lines were cut out, or that perf was stopped and its counts grew too. */
static double later_length_s(struct run_builder *builder, struct perf_interval before,
                             double before_length_s, struct perf_interval interval)
{
    const double step_s = interval.end_s - before.end_s;

    if (import_is_one_interval(step_s, before_length_s) ||
        clocks_show(interval, step_s, before, before_length_s))
        return step_s;
    if (clocks_show(interval, before_length_s, before, before_length_s)) {
        import_note(builder->import, "intervals are missing before this one");
        builder->watched_ns = import_ns(before_length_s);
        return before_length_s;
    }
    if (step_s > IMPORT_SUSPECT_GROWTH * before_length_s)
        import_note(builder->import,
                    "this interval is taken to last %g s; if lines were cut out before it, its "
                    "rates are too low",
                    step_s);
    return step_s;
}

static void add_counts(struct perf_run *run, struct perf_interval interval)
{
    for (size_t i = 0; i < interval.count && !run->builder->import->has_failed; i++)
        perf_add_count(run, &interval.first[i]);
}

/*
 * If `part` has the lines of `whole` but for those at its start, or else at its end, adds these as
 * not counted. Otherwise a ratio would have more intervals of one event than of the other.
 */
static void add_missing(struct perf_run *run, struct perf_interval part, struct perf_interval whole,
                        bool at_start)
{
    const size_t missing_count = whole.count - part.count;

    if (run->kind == COLUMN_THREAD || part.count >= whole.count)
        return;
    for (size_t i = 0; i < part.count; i++)
        if (!perf_is_same_event(&part.first[i], &whole.first[at_start ? missing_count + i : i]))
            return;
    import_note(run->builder->import, "this interval lacks %zu of its lines", missing_count);
    for (size_t i = 0; i < missing_count && !run->builder->import->has_failed; i++) {
        struct perf_count missing = whole.first[at_start ? i : part.count + i];

        if (missing.is_metric_only || perf_has_value(&missing, PERF_NOT_SUPPORTED))
            continue;
        missing.value = PERF_NOT_COUNTED;
        missing.coverage = 0;
        missing.metrics = NULL;
        perf_add_count(run, &missing);
    }
}

void perf_add_intervals(struct perf_run *run)
{
    struct run_builder *const builder = run->builder;
    struct perf_interval now = interval_at(run, run->first);
    struct perf_interval next = interval_at(run, now.first + now.count);
    double length_s = first_length_s(run, now, next);

    builder->import->line_number = now.first->line_number;
    if (isnan(now.end_s))
        run_builder_add_interval(builder, run->report->elapsed_s);
    else
        run_builder_add_first_interval(builder, now.end_s, length_s);
    add_missing(run, now, next, true);
    add_counts(run, now);
    while (next.count) {
        const struct perf_interval before = now;

        now = next;
        next = interval_at(run, now.first + now.count);
        builder->import->line_number = now.first->line_number;
        run_builder_add_interval(builder, now.end_s);
        length_s = later_length_s(builder, before, length_s, now);
        add_counts(run, now);
        if (!next.count)
            add_missing(run, now, before, false);
    }
}
