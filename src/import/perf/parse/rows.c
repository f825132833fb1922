#include "rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define MISFIT "this row of --metric-only does not fit its titles"

enum {
    MOST_DRIFT_BYTES = 8, /* A value ends near the end of its title, but not exactly there. */
};

static bool is_cell(const char *text)
{
    return perf_read_ratio(text).status != NUMBER_MALFORMED;
}

/* Takes the cgroup, if there is one. Returns whether the remaining cells are all values. */
static bool take_cgroup(struct fields *cells, struct perf_count *count)
{
    if (cells->count && !is_cell(cells->at[0])) {
        count->cgroup = cells->at[0];
        *cells = import_skip_fields(*cells, 1);
    }
    for (size_t i = 0; i < cells->count; i++)
        if (!is_cell(cells->at[i]))
            return false;
    return cells->count || *count->column || !isnan(count->time_s);
}

/* A value that was not counted is blank, so the others are matched to titles by their offsets. */
static bool match_by_offset(const struct import *import, const struct perf_heading *heading,
                            struct fields cells, const char *text, const char **values)
{
    size_t title = 0;

    for (size_t i = 0; i < cells.count; i++, title++) {
        const size_t end =
            import_offset(import, import->line) + (size_t)(strchr(cells.at[i], '\0') - text);

        while (title < heading->count &&
               labs((long)(heading->cells[title].end_offset - end)) > MOST_DRIFT_BYTES)
            title++;
        if (title == heading->count)
            return false;
        values[title] = cells.at[i];
    }
    /* In a row that stops short, perf may have left out values without leaving room for them. */
    return !cells.count || import->untrimmed_bytes + MOST_DRIFT_BYTES >=
                               heading->cells[heading->count - 1].end_offset;
}

/* Returns the cells after the time and column. `field_count` includes empty cells at the end. */
static struct fields split_csv(struct perf_line *line, char *text,
                               const struct perf_heading *heading, size_t *field_count)
{
    const struct import *const import = line->import;
    /* Tabs at the end of the line were trimmed. */
    size_t all_count =
        1 + (heading->separator == '\t'
                 ? import->untrimmed_bytes - import_offset(import, strchr(import->line, '\0'))
                 : 0);

    for (const char *next = text; *next; next++)
        all_count += *next == heading->separator;

    const struct fields all = import_split(line->import, text, heading->separator);

    if (all.count && heading->has_time)
        line->count.time_s = number_read_plain(all.at[0]).value;

    size_t taken = !isnan(line->count.time_s) || (all.count && strcmp(all.at[0], "summary") == 0);
    const enum perf_column_kind kind =
        taken < all.count ? perf_parse_column(all.at[taken], NULL) : COLUMN_ALL;

    if (kind != COLUMN_ALL && kind != COLUMN_UNKNOWN) {
        line->count.column = all.at[taken];
        taken += perf_column_has_size(kind) ? 2 : 1;
    }
    *field_count = all_count > taken ? all_count - taken : 0;
    return import_skip_fields(all, taken);
}

enum perf_line_kind perf_read_row(struct perf_line *line, const struct perf_heading *heading)
{
    struct perf_count *const count = &line->count;
    char *const text = perf_start_line(line, heading->separator ? PERF_CSV : PERF_TEXT);
    size_t field_count = 0;
    struct fields cells =
        heading->separator ? split_csv(line, text, heading, &field_count)
                           : import_split(line->import, perf_take_prefix(text, count, false), ' ');

    if (*count->column || !isnan(count->time_s) || import_is_row_of_numbers(cells))
        line->fault = MISFIT;
    /* With -I only the summary has no time, and a program's numbers must not pass for that. */
    if (!take_cgroup(&cells, count) ||
        (heading->has_time && isnan(count->time_s) &&
         (cells.count != heading->count || cells.count == 1 || *count->cgroup)))
        return LINE_OTHER;

    const char **const values = ARENA_NEW(line->arena, const char *, heading->count);

    line->fault = MISFIT;
    if (cells.count > heading->count || (heading->has_column && !*count->column))
        return LINE_DAMAGED;
    if (cells.count == heading->count ||
        (heading->separator && field_count > heading->count + (*count->cgroup != '\0')))
        for (size_t i = 0; i < cells.count; i++)
            values[i] = cells.at[i];
    else if (heading->separator || !match_by_offset(line->import, heading, cells, text, values))
        return LINE_DAMAGED;
    for (size_t i = heading->count; i--;)
        perf_prepend_metric(line, heading->cells[i].name, values[i] ?: "");
    count->is_metric_only = count->is_sure = true;
    return LINE_COUNT;
}
