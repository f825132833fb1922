/*
 * Without a column of ids, the rows under a heading are either the summaries of --Summary, or one
 * summary and then the CPUs. Only their values tell which.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows.h"

#define SUM_TOLERANCE 0.002 /* turbostat measures the interval anew for each row */
#define CLEAR_DIFFERENCE_PERCENT 1.5

enum {
    MOST_ROWS_SEEN = 2 * (IMPORT_PLACE_LIMIT + 1),
    MOST_TRIES = 4,
};

/* One column of the rows after a summary. */
struct tally {
    double summary, sum, lowest, highest;
    double rounding; /* of one value */
    size_t count;
};

/* Rows that are taken for one interval. */
struct group_of_rows {
    struct import ahead;
    struct tally *tallies;
    size_t count;
    bool has_short_row, has_met_heading;
};

static void add_cells(const struct parser *parser, struct group_of_rows *rows, struct fields cells)
{
    for (size_t i = 0; i < parser->column_count; i++) {
        struct tally *const tally = &rows->tallies[i];
        struct parsed_number figure;

        if (i >= cells.count || number_read_plain(cells.at[i], &figure) != NUMBER_OK)
            figure.value = NAN;
        if (!rows->count) {
            *tally = (struct tally){.summary = figure.value,
                                    .lowest = INFINITY,
                                    .highest = -INFINITY,
                                    .rounding =
                                        i < cells.count && strpbrk(cells.at[i], ".,") ? 0.01 : 1};
        } else if (!isnan(figure.value)) {
            tally->sum += figure.value;
            tally->lowest = fmin(tally->lowest, figure.value);
            tally->highest = fmax(tally->highest, figure.value);
            tally->count++;
        }
    }
    rows->has_short_row |= cells.count < parser->column_count && !rows->ahead.is_cut_short;
    rows->count++;
}

/* False at the next heading, or the end of the file. */
static bool add_next_row(const struct parser *parser, struct group_of_rows *rows)
{
    while (!rows->has_met_heading && import_next_line(&rows->ahead)) {
        struct arena scratch = {0};

        rows->has_met_heading = turbostat_find_heading(&rows->ahead, &scratch).titles.count;
        arena_free(&scratch);

        const struct fields cells = turbostat_split_row(parser, &rows->ahead);

        if (!rows->has_met_heading && turbostat_is_nameless_row(parser, cells, !rows->count)) {
            add_cells(parser, rows, cells);
            return true;
        }
    }
    return false;
}

static bool is_summed(const char *title)
{
    return turbostat_is_amount(title) || strstr(title, "Watt");
}

static bool fits_summary(const struct tally *tally, const char *title)
{
    const double count = (double)tally->count;

    if (!tally->count || isnan(tally->summary))
        return true;
    if (is_summed(title))
        return fabs(tally->sum - tally->summary) <=
               (tally->rounding < 1 ? tally->rounding * (count + 1) + SUM_TOLERANCE * tally->sum
                                    : 0);
    if (turbostat_is_busy(title))
        return fabs(tally->sum / count - tally->summary) <=
               2 * tally->rounding + SUM_TOLERANCE * tally->summary;
    return tally->summary >= tally->lowest - tally->rounding &&
           tally->summary <= tally->highest + tally->rounding;
}

/* Whether the first row sums up the others. Without `is_likely`, chance must be ruled out. */
static bool has_summary(const struct parser *parser, const struct group_of_rows *rows,
                        bool is_likely)
{
    for (size_t i = 0; i < parser->column_count; i++) {
        const struct tally *const tally = &rows->tallies[i];
        const char *const title = parser->columns[i].title;

        if (!fits_summary(tally, title))
            return false;
        if (is_summed(title))
            is_likely |= tally->count > 1 && tally->lowest > 0;
        else if (turbostat_is_busy(title))
            is_likely |= tally->highest - tally->lowest > CLEAR_DIFFERENCE_PERCENT;
    }
    return is_likely && rows->count > 1;
}

/* With --cpu the summary is that of all CPUs, but no count of some can exceed it. */
static bool exceeds_summary(const struct parser *parser, const struct group_of_rows *rows)
{
    for (size_t i = 0; i < parser->column_count; i++)
        if (turbostat_is_amount(parser->columns[i].title) &&
            rows->tallies[i].sum > rows->tallies[i].summary &&
            !fits_summary(&rows->tallies[i], parser->columns[i].title))
            return true;
    return false;
}

static struct group_of_rows start_group(const struct parser *parser, const struct import *import)
{
    return (struct group_of_rows){
        .ahead = import_branch(import),
        .tallies = must_have(calloc(parser->column_count, sizeof(struct tally)))};
}

static void end_group(struct group_of_rows *rows)
{
    import_end(&rows->ahead);
    free(rows->tallies);
}

/* With --header_iterations, several intervals stand under one heading. */
static bool does_repeat(const struct parser *parser, const struct group_of_rows *first)
{
    struct group_of_rows second = start_group(parser, &first->ahead);

    while (second.count < first->count && add_next_row(parser, &second))
        continue;

    const bool repeats =
        second.count == first->count && has_summary(parser, &second, second.has_short_row);

    end_group(&second);
    return repeats;
}

size_t turbostat_count_rows_of_interval(const struct parser *parser)
{
    struct group_of_rows rows = start_group(parser, parser->import);
    bool repeats = false;

    for (size_t tries = 0; !repeats && rows.count < MOST_ROWS_SEEN && add_next_row(parser, &rows);)
        repeats = tries < MOST_TRIES && has_summary(parser, &rows, rows.has_short_row) && ++tries &&
                  does_repeat(parser, &rows);

    /* A command has one interval, and only the first CPU of a package has all columns. */
    const bool must_be_cpus =
        parser->command_s > 0 || rows.has_short_row || rows.count == parser->rows_of_interval;
    const bool are_cpus = repeats || has_summary(parser, &rows, rows.has_met_heading) ||
                          (must_be_cpus && !exceeds_summary(parser, &rows));

    end_group(&rows);
    return are_cpus && rows.count ? rows.count : 1;
}
