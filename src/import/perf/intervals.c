/* perf stat -I. A line tells only when its interval ended, and a log may have been cut anywhere. */
#include <math.h>
#include <string.h>

#include "percore/base/number.h"
#include "run.h"

#define CLOCK_TOLERANCE 0.05

enum {
    INTERVALS_FOR_A_HEADING = 25, /* perf repeats it after so many */
};

struct interval {
    const struct perf_count *first, *end; /* equal, after the last interval */
    double end_s;
    double clock_s; /* its first count of CPU time; or NaN */
};

static struct interval interval_at(const struct perf_run *builder, const struct perf_count *first,
                                   const struct perf_count *end)
{
    struct interval interval = {first, first, first < end ? first->time_s : NAN, NAN};

    for (; interval.end < end && !(interval.end->time_s > first->time_s); interval.end++)
        if (isnan(interval.clock_s))
            interval.clock_s = perf_cpu_time_s(builder, interval.end);
    return interval;
}

static size_t lines_of(struct interval interval)
{
    return (size_t)(interval.end - interval.first);
}

static bool is_near(double a, double b)
{
    return fabs(a / b - 1) < CLOCK_TOLERANCE;
}

/* The CPU time of a whole machine, or of a busy task, tells how long an interval was. */
static bool clocks_show(struct interval interval, double length_s, struct interval other,
                        double other_length_s)
{
    return other.clock_s > other_length_s / 2 &&
           is_near(interval.clock_s / length_s, other.clock_s / other_length_s);
}

/* It began at 0, unless this is the end of a longer log. NaN if nothing tells. */
static double first_length_s(const struct perf_run *builder, struct interval first,
                             struct interval second, bool has_third)
{
    const double step_s = second.end_s - first.end_s;
    const bool has_heading = builder->report->has_heading;

    if (import_may_start_at_zero(first.end_s, step_s) ||
        clocks_show(first, first.end_s, second, step_s))
        return first.end_s;
    if (clocks_show(first, step_s, second, step_s))
        return step_s;
    if (has_third)
        return has_heading && first.end_s < INTERVALS_FOR_A_HEADING * step_s ? first.end_s : step_s;
    /* The second interval is the last, which the end of the command may have cut short. */
    if (has_heading)
        return first.end_s;
    if (step_s > 1 - CLOCK_TOLERANCE && first.end_s > IMPORT_SUSPECT_GROWTH * step_s)
        return step_s;
    return first.end_s < IMPORT_LONGEST_USUAL_S ? first.end_s : NAN;
}

/* An interval also grows long while perf is stopped, but then its counts do so too. */
static double later_length_s(const struct perf_run *builder, struct interval before,
                             double before_length_s, struct interval interval)
{
    struct import *const import = builder->draft->import;
    const double step_s = interval.end_s - before.end_s;

    if (import_may_start_at_zero(step_s, before_length_s) ||
        clocks_show(interval, step_s, before, before_length_s))
        return step_s;
    if (clocks_show(interval, before_length_s, before, before_length_s)) {
        import_note(import, "intervals are missing before this one");
        builder->draft->watched_ns = (uint64_t)llround(before_length_s * NS_PER_S);
        return before_length_s;
    }
    if (step_s > IMPORT_SUSPECT_GROWTH * before_length_s)
        import_note(import,
                    "this interval is taken to last %g s; if lines were cut out before it, its "
                    "rates are too low",
                    step_s);
    return step_s;
}

static bool add_lines(struct perf_run *builder, struct interval interval)
{
    for (const struct perf_count *count = interval.first; count < interval.end; count++)
        if (!perf_add_count(builder, count))
            return false;
    return true;
}

/* Whether an interval has the same lines as `whole` has from `from` on, and so lacks the others. */
static bool is_part_of(const struct perf_run *builder, struct interval part, struct interval whole,
                       size_t from)
{
    if (builder->kind == PLACE_THREAD || lines_of(part) >= lines_of(whole))
        return false;
    for (size_t i = 0; i < lines_of(part); i++)
        if (!perf_is_same_event(&part.first[i], &whole.first[from + i]))
            return false;
    return true;
}

/* Lines that were cut off count as not counted, so no ratio takes more intervals of one event. */
static bool add_missing(struct perf_run *builder, const struct perf_count *like, size_t count)
{
    import_note(builder->draft->import, "this interval lacks %zu of its lines", count);
    for (size_t i = 0; i < count; i++) {
        struct perf_count missing = like[i];

        if (missing.is_heading || perf_has_value(&missing, PERF_NOT_SUPPORTED))
            continue;
        missing.value = PERF_NOT_COUNTED;
        missing.coverage = 0;
        missing.metrics = NULL;
        if (!perf_add_count(builder, &missing))
            return false;
    }
    return true;
}

bool perf_add_intervals(struct perf_run *builder, const struct perf_count *counts, size_t count)
{
    struct run_builder *const draft = builder->draft;
    const struct perf_count *const end = counts + count;
    struct interval now = interval_at(builder, counts, end);

    if (isnan(now.end_s)) {
        run_builder_add_interval(draft, builder->report->elapsed_s);
        return add_lines(builder, now);
    }

    const struct interval second = interval_at(builder, now.end, end);
    const size_t lacking = lines_of(second) - lines_of(now);
    double length_s = first_length_s(builder, now, second, second.end < end);

    draft->import->line_number = counts->line_number;
    run_builder_add_first_interval(draft, now.end_s, length_s);
    if ((is_part_of(builder, now, second, lacking) &&
         !add_missing(builder, second.first, lacking)) ||
        !add_lines(builder, now))
        return false;
    while (now.end < end) {
        const struct interval before = now;

        now = interval_at(builder, now.end, end);
        draft->import->line_number = now.first->line_number;
        run_builder_add_interval(draft, now.end_s);
        length_s = later_length_s(builder, before, length_s, now);
        if (!add_lines(builder, now) ||
            (now.end == end && is_part_of(builder, now, before, 0) &&
             !add_missing(builder, before.first + lines_of(now), lines_of(before) - lines_of(now))))
            return false;
    }
    return true;
}
