#include "no_ids.h"

#include <math.h>
#include <string.h>

#define SUM_TOLERANCE 0.002 /* turbostat measures the interval anew for each row. */
#define CLEAR_DIFFERENCE_PERCENT 1.5

enum {
    MOST_ROWS_SEEN = 2 * (IMPORT_COLUMN_LIMIT + 1),
    MOST_TRIES = 4,
};

/* The values of one column: that of the first row, and the statistics of the other rows. */
struct column_values {
    double summary, sum, lowest, highest;
    double rounding; /* the step in which one value is printed */
    size_t count;
};

/* Consecutive rows that may be one interval. */
struct candidate {
    const struct turbostat_heading *heading;
    struct import ahead;
    struct column_values *values; /* by column */
    size_t row_count;
    bool has_short_row, has_met_heading;
};

static struct candidate start_candidate(const struct turbostat_heading *heading,
                                        const struct import *after)
{
    struct candidate rows = {heading, .ahead = import_look_ahead(after)};

    rows.values = ARENA_NEW(&rows.ahead.arena, struct column_values, heading->count);
    return rows;
}

static void add_cells(struct candidate *rows, struct fields cells)
{
    for (size_t i = 0; i < cells.count; i++) {
        struct column_values *const it = &rows->values[i];
        const double value = number_read_plain(cells.at[i]).value;

        if (!rows->row_count) {
            *it = (struct column_values){value, .lowest = INFINITY, .highest = -INFINITY,
                                         .rounding = strpbrk(cells.at[i], ".,") ? 0.01 : 1};
        } else if (!isnan(value)) {
            it->sum += value;
            it->lowest = fmin(it->lowest, value);
            it->highest = fmax(it->highest, value);
            it->count++;
        }
    }
    rows->has_short_row |= cells.count < rows->heading->count && !rows->ahead.is_cut_short;
    rows->row_count++;
}

/* Returns false at the next heading, or at the end of the file. */
static bool add_next_row(struct candidate *rows)
{
    while (!rows->has_met_heading && import_next_line(&rows->ahead)) {
        rows->has_met_heading = turbostat_read_heading(&rows->ahead, &rows->ahead.scratch).count;

        const struct fields cells = turbostat_split_row(rows->heading, &rows->ahead);

        if (!rows->has_met_heading &&
            turbostat_is_row_without_ids(rows->heading, cells, !rows->row_count)) {
            add_cells(rows, cells);
            return true;
        }
    }
    return false;
}

static bool is_summed(const struct turbostat_column *column)
{
    return column->is_amount || strstr(column->title, "Watt");
}

/* Whether the first value can be the summary: the sum, the mean, or else within the range. */
static bool fits_summary(const struct column_values *it, const struct turbostat_column *column)
{
    const double count = (double)it->count;

    if (!it->count || isnan(it->summary))
        return true;
    if (is_summed(column))
        return fabs(it->sum - it->summary) <=
               (it->rounding < 1 ? it->rounding * (count + 1) + SUM_TOLERANCE * it->sum : 0);
    if (column->is_busy)
        return fabs(it->sum / count - it->summary) <=
               2 * it->rounding + SUM_TOLERANCE * it->summary;
    return it->summary >= it->lowest - it->rounding && it->summary <= it->highest + it->rounding;
}

/* Whether the first row sums up the others. Unless `is_likely`, the fit must not be trivial. */
static bool has_summary(const struct candidate *rows, bool is_likely)
{
    for (size_t i = 0; i < rows->heading->count; i++) {
        const struct column_values *const it = &rows->values[i];
        const struct turbostat_column *const column = &rows->heading->columns[i];

        if (!fits_summary(it, column))
            return false;
        if (is_summed(column))
            is_likely |= it->count > 1 && it->lowest > 0;
        else if (column->is_busy)
            is_likely |= it->highest - it->lowest > CLEAR_DIFFERENCE_PERCENT;
    }
    return is_likely && rows->row_count > 1;
}

/* With --cpu the summary covers more CPUs than are shown, but their counts cannot exceed it. */
static bool exceeds_summary(const struct candidate *rows)
{
    for (size_t i = 0; i < rows->heading->count; i++)
        if (rows->heading->columns[i].is_amount && rows->values[i].sum > rows->values[i].summary &&
            !fits_summary(&rows->values[i], &rows->heading->columns[i]))
            return true;
    return false;
}

/* Whether an interval of as many rows follows, as it does with --header_iterations. */
static bool does_repeat(const struct candidate *first)
{
    struct candidate second = start_candidate(first->heading, &first->ahead);

    while (second.row_count < first->row_count && add_next_row(&second))
        continue;

    const bool repeats =
        second.row_count == first->row_count && has_summary(&second, second.has_short_row);

    import_end(&second.ahead);
    return repeats;
}

size_t turbostat_count_rows_of_interval(const struct turbostat_run *run)
{
    struct candidate rows = start_candidate(&run->heading, run->import);
    bool repeats = false;

    for (size_t tries = 0; !repeats && rows.row_count < MOST_ROWS_SEEN && add_next_row(&rows);)
        repeats = tries < MOST_TRIES && has_summary(&rows, rows.has_short_row) && ++tries &&
                  does_repeat(&rows);

    /* A command has only one interval, and only the first CPU of a package has all columns. */
    const bool must_be_cpus =
        run->command_s > 0 || rows.has_short_row || rows.row_count == run->rows_of_interval;
    const bool are_cpus = repeats || has_summary(&rows, rows.has_met_heading) ||
                          (must_be_cpus && !exceeds_summary(&rows));

    import_end(&rows.ahead);
    return are_cpus && rows.row_count ? rows.row_count : 1;
}
