#include "repeats.h"

#include <math.h>

#include "counts.h"

/* These say by what share a spread may differ from that of sums. */
#define SURE_TOLERANCE 0.005
#define LIKELY_TOLERANCE 0.15
#define GUESS_TOLERANCE 0.001 /* It is the strictest, as many numbers of runs are tried. */

#define CLOCK_TOLERANCE 0.2       /* between a CPU's clock and the elapsed time */
#define CLOCK_ROUNDING_S 0.000005 /* perf prints milliseconds with two decimals. */
#define RATE_ROUNDING 0.001

enum {
    MOST_GUESSED_RUNS = 20,
};

/* A perf that prints sums gives the spread of the running sums. Returns that for equal runs. */
static double spread_of_sums(uint32_t run_count)
{
    return sqrt((run_count + 1) / 12.0) / run_count;
}

/* Returns how many events have the spread of sums, or 0 if fewer than half of them do. */
static size_t count_fitting(const struct perf_run *run, uint32_t run_count, double tolerance)
{
    size_t fitting = 0, all = 0;

    for (const struct perf_count *it = run->first; it < run->end; it++) {
        all += it->spread > 0;
        fitting += fabs(it->spread / spread_of_sums(run_count) - 1) <= tolerance;
    }
    return 2 * fitting >= all ? fitting : 0;
}

/* With -A there are no spreads, but a CPU's clock is then the elapsed time of all runs together. */
static bool does_clock_show_sums(const struct perf_run *run)
{
    const struct perf_report *const report = run->report;

    for (const struct perf_count *it = run->first; run->kind == COLUMN_CPU && it < run->end; it++)
        if (fabs(perf_cpu_time_s(run, it) / report->elapsed_s / report->run_count - 1) <
            CLOCK_TOLERANCE)
            return true;
    return false;
}

/* Returns the number of runs if the counts are surely their sums; else 0. */
static uint32_t count_summed_runs(const struct perf_run *run, bool is_steady)
{
    const uint32_t known = run->report->run_count;

    if (known &&
        (does_clock_show_sums(run) || (is_steady && count_fitting(run, known, SURE_TOLERANCE))))
        return known;
    for (uint32_t guess = 2; !known && guess <= MOST_GUESSED_RUNS; guess++)
        if (count_fitting(run, guess, GUESS_TOLERANCE) > 1)
            return guess;
    return 0;
}

/* Returns the CPU time if exactly one line has it; else NaN. */
static double sole_clock_s(const struct perf_run *run)
{
    double clock_s = NAN;

    for (const struct perf_count *it = run->first; it < run->end; it++) {
        const double time_s = perf_cpu_time_s(run, it);

        if (!isnan(clock_s + time_s))
            return NAN;
        clock_s = fmax(clock_s, time_s);
    }
    return clock_s;
}

/* Version 6.1 computes its rates from the mean CPU time, so they disagree with the printed time. */
static bool is_of_last_run(const struct perf_run *run)
{
    const double clock_s = sole_clock_s(run);

    for (const struct perf_count *it = run->first; it < run->end; it++) {
        const double count = number_read(it->value, run->report->marks).value;

        if (it->rate_per_s > 0 && !*it->unit && count > 0 &&
            fabs(count / it->rate_per_s - clock_s) >
                CLOCK_ROUNDING_S + clock_s * (RATE_ROUNDING + 1 / count))
            return true;
    }
    return false;
}

void perf_check_repeats(struct perf_run *run)
{
    struct import *const import = run->builder->import;
    const uint32_t known = run->report->run_count;

    if (run->builder->run_count == 1 || !isnan(run->first->time_s) ||
        (known && !run->report->has_elapsed_error))
        return;

    /* The runs took about equally long, so their own spread cannot pass for that of sums. */
    const bool is_steady = known && !(run->report->elapsed_spread > spread_of_sums(known) / 3);
    const uint32_t summed_count = count_summed_runs(run, is_steady);

    import->line_number = run->first->line_number;
    if (summed_count) {
        import_note(import,
                    "this perf printed the sums of its %u runs, so they are divided by that; their "
                    "spread is not known",
                    summed_count);
        run->divisor = run->builder->run_count = summed_count;
        run->spread_factor = NAN;
    } else if (run->kind != COLUMN_ALL) {
        return;
    } else if (is_of_last_run(run)) {
        import_note(import, "this perf printed the counts of its last run, which are only "
                            "estimates of the means");
        run->spread_factor = known ? sqrt(known) : NAN;
        run->coverage = known ? 1.0 / known : 1;
    } else if (is_steady && count_fitting(run, known, LIKELY_TOLERANCE)) {
        import_note(import,
                    "these spreads are near those of a perf that prints the sums of its runs, so "
                    "they are left out; if the counts are %u times too high, log single runs",
                    known);
        run->spread_factor = NAN;
    } else if (isnan(sole_clock_s(run))) {
        import_note(import, "these counts are taken for means; with task-clock among the events, "
                            "percore can tell if perf printed its last run instead, as 6.1 does");
    }
}
