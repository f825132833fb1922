/*
 * perf stat -r should print means. Version 6.1 prints the counts of the last run instead, and some
 * later ones the sums of all runs. A report does not tell the version, but its numbers do.
 */
#include <math.h>
#include <string.h>

#include "run.h"

/* How far a spread may be from that of sums, as a share of it. */
#define SURE_TOLERANCE 0.005
#define LIKELY_TOLERANCE 0.15
#define UNTOLD_TOLERANCE 0.001 /* any number of runs may fit, so the fit must be closer */

#define CLOCK_TOLERANCE 0.2       /* between a clock and the elapsed time */
#define CLOCK_ROUNDING_S 0.000005 /* perf prints milliseconds with two decimals */
#define RATE_ROUNDING 0.001

enum {
    MOST_UNTOLD_RUNS = 20,
};

struct lines {
    const struct perf_count *first, *end;
};

/* Such a perf gives the spread of the running sums, which this is for equal runs. */
static double spread_of_sums(uint32_t run_count)
{
    return sqrt((run_count + 1) / 12.0) / run_count;
}

/* How many events have the spread of sums, if those are half or more; else 0. */
static size_t count_fitting(struct lines lines, uint32_t run_count, double tolerance)
{
    size_t fitting = 0, all = 0;

    for (const struct perf_count *it = lines.first; it < lines.end; it++) {
        all += it->spread > 0;
        fitting += fabs(it->spread / spread_of_sums(run_count) - 1) <= tolerance;
    }
    return 2 * fitting >= all ? fitting : 0;
}

/* Single columns have no spread of their own, but the clock of a CPU cannot outrun the time. */
static bool does_clock_show_sums(const struct perf_run *builder, struct lines lines)
{
    const struct perf_report *const report = builder->report;

    for (const struct perf_count *it = lines.first; builder->kind == PLACE_CPU && it < lines.end;
         it++)
        if (fabs(perf_cpu_time_s(builder, it) / report->elapsed_s / report->run_count - 1) <
            CLOCK_TOLERANCE)
            return true;
    return false;
}

/* The number of runs whose sums the counts surely are; or 0. */
static uint32_t count_summed_runs(const struct perf_run *builder, struct lines lines,
                                  bool is_steady)
{
    const uint32_t told = builder->report->run_count;

    if (told)
        return does_clock_show_sums(builder, lines) ||
                       (is_steady && count_fitting(lines, told, SURE_TOLERANCE))
                   ? told
                   : 0;
    for (uint32_t run_count = 2; run_count <= MOST_UNTOLD_RUNS; run_count++)
        if (count_fitting(lines, run_count, UNTOLD_TOLERANCE) > 1)
            return run_count;
    return 0;
}

/* The CPU time, if exactly one line has it; else NaN. */
static double sole_clock_s(const struct perf_run *builder, struct lines lines)
{
    double clock_s = NAN;
    size_t clock_count = 0;

    for (const struct perf_count *it = lines.first; it < lines.end; it++) {
        if (!isnan(perf_cpu_time_s(builder, it))) {
            clock_s = perf_cpu_time_s(builder, it);
            clock_count++;
        }
    }
    return clock_count == 1 ? clock_s : NAN;
}

/* The rates of version 6.1 rest on the mean CPU time, which is not the one that it prints. */
static bool is_of_last_run(const struct perf_run *builder, struct lines lines, double clock_s)
{
    for (const struct perf_count *it = lines.first; it < lines.end; it++) {
        struct parsed_number count;

        if (it->rate_per_s > 0 && !*it->unit &&
            number_read(it->value, builder->report->marks, &count) == NUMBER_OK &&
            count.value > 0 &&
            fabs(count.value / it->rate_per_s - clock_s) >
                CLOCK_ROUNDING_S + clock_s * (RATE_ROUNDING + 1 / count.value))
            return true;
    }
    return false;
}

struct perf_repeats perf_judge_repeats(const struct perf_run *builder,
                                       const struct perf_count *counts, size_t count)
{
    const struct perf_report *const report = builder->report;
    const struct lines lines = {counts, counts + count};
    const struct perf_repeats means = {.divisor = 1, .spread_factor = 1, .coverage = 1};
    struct import *const import = builder->draft->import;
    struct run_builder *const draft = builder->draft;

    if (draft->run_count == 1 || !isnan(counts->time_s) ||
        (report->run_count && !report->has_elapsed_error))
        return means;

    const bool is_steady =
        report->run_count && !(report->elapsed_spread > spread_of_sums(report->run_count) / 3);
    const uint32_t summed_count = count_summed_runs(builder, lines, is_steady);

    import->line_number = counts->line_number;
    if (summed_count) {
        import_note(import,
                    "this perf printed the sums of its %u runs, so they are divided by that; their "
                    "spread is not known",
                    summed_count);
        draft->run_count = summed_count;
        return (struct perf_repeats){.divisor = summed_count, .spread_factor = NAN, .coverage = 1};
    }
    if (builder->kind != PLACE_NONE)
        return means;

    const double clock_s = sole_clock_s(builder, lines);

    if (is_of_last_run(builder, lines, clock_s)) {
        import_note(
            import,
            "this perf printed the counts of its last run, which are only estimates of the means");
        if (!report->run_count)
            return (struct perf_repeats){.divisor = 1, .spread_factor = NAN, .coverage = 1};
        return (struct perf_repeats){.divisor = 1,
                                     .spread_factor = sqrt(report->run_count),
                                     .coverage = 1.0 / report->run_count};
    }
    if (is_steady && count_fitting(lines, report->run_count, LIKELY_TOLERANCE)) {
        import_note(import,
                    "these spreads are near those of a perf that prints the sums of its runs, so "
                    "they are left out; if the counts are %u times too high, log single runs",
                    report->run_count);
        return (struct perf_repeats){.divisor = 1, .spread_factor = NAN, .coverage = 1};
    }
    if (isnan(clock_s))
        import_note(import, "these counts are taken for means; with task-clock among the events, "
                            "percore can tell if perf printed its last run instead, as 6.1 does");
    return means;
}
