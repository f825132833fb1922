/* The rows of perf stat --metric-only, which --topdown implies, as text or with -x. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "count.h"

#define MISFIT "this row of --metric-only does not fit its titles"

enum {
    MOST_DRIFT_COLUMNS = 8, /* perf's values end near their titles' ends, but not at them */
};

static bool is_cell(const char *text)
{
    return perf_read_ratio(text, &(struct parsed_number){0}) != NUMBER_MALFORMED;
}

static struct fields skip(struct fields cells, size_t count)
{
    return count < cells.count ? (struct fields){cells.at + count, cells.count - count}
                               : (struct fields){0};
}

/* Takes the cgroup, if there is one. False unless values follow, and nothing else. */
static bool take_cgroup(struct fields *cells, struct perf_count *count)
{
    if (cells->count && !is_cell(cells->at[0])) {
        count->cgroup = cells->at[0];
        *cells = skip(*cells, 1);
    }
    for (size_t i = 0; i < cells->count; i++)
        if (!is_cell(cells->at[i]))
            return false;
    return cells->count || *count->place || !isnan(count->time_s);
}

/* A value that was not counted is blank, so the others must be placed by where they stand. */
static bool place_by_column(const struct import *import, const struct perf_titles *titles,
                            struct fields cells, const char *text, const char **values)
{
    size_t title = 0;

    for (size_t i = 0; i < cells.count; i++, title++) {
        const size_t end =
            import_offset(import, import->line) + (size_t)(strchr(cells.at[i], '\0') - text);

        while (title < titles->count &&
               labs((long)(titles->at[title].end_column - end)) > MOST_DRIFT_COLUMNS)
            title++;
        if (title == titles->count)
            return false;
        values[title] = cells.at[i];
    }
    /* In a row that stops short, perf may have left out values without leaving room for them. */
    return !cells.count ||
           import->line_bytes + MOST_DRIFT_COLUMNS >= titles->at[titles->count - 1].end_column;
}

static struct fields split_text(struct perf_line *line, char *text)
{
    line->count.time_s = perf_take_time(&text);
    line->count.place = perf_take_place(&text);
    return import_split(line->import, text, ' ');
}

/* `field_count` is that of the values, with the empty ones at the end. */
static struct fields split_csv(struct perf_line *line, char *text, const struct perf_titles *titles,
                               size_t *field_count)
{
    const struct import *const import = line->import;
    /* Tabs at the end of the line were trimmed. */
    size_t all_count =
        1 + (titles->separator == '\t'
                 ? import->line_bytes - import_offset(import, strchr(import->line, '\0'))
                 : 0);

    for (const char *next = text; *next; next++)
        all_count += *next == titles->separator;

    const struct fields all = import_split(line->import, text, titles->separator);
    struct parsed_number time;
    size_t taken = 0;

    if (all.count && titles->has_time && number_read_plain(all.at[0], &time) == NUMBER_OK)
        line->count.time_s = time.value;
    taken += !isnan(line->count.time_s) || (all.count && strcmp(all.at[0], "summary") == 0);

    const enum perf_place_kind kind =
        taken < all.count ? perf_parse_place(all.at[taken], &(struct import_column){0})
                          : PLACE_NONE;

    if (kind != PLACE_NONE && kind != PLACE_UNKNOWN) {
        line->count.place = all.at[taken];
        taken += perf_place_has_size(kind) ? 2 : 1;
    }
    *field_count = all_count > taken ? all_count - taken : 0;
    return skip(all, taken);
}

enum perf_line_kind perf_read_row(struct perf_line *line, const struct perf_titles *titles)
{
    struct perf_count *const count = &line->count;
    char *const text = perf_start_line(line, titles->form);
    size_t field_count = 0;
    struct fields cells = titles->form == PERF_CSV ? split_csv(line, text, titles, &field_count)
                                                   : split_text(line, text);

    if (*count->place || !isnan(count->time_s) || import_is_row_of_numbers(cells))
        line->fault = MISFIT;
    /* Among intervals only the summary has no time, and a program's numbers must not pass for it.
     */
    if (!take_cgroup(&cells, count) ||
        (titles->has_time && isnan(count->time_s) &&
         (cells.count != titles->count || cells.count == 1 || *count->cgroup)))
        return LINE_OTHER;

    const char **const values = ARENA_NEW(line->arena, const char *, titles->count);

    line->fault = MISFIT;
    if (cells.count > titles->count || (titles->has_place && !*count->place))
        return LINE_DAMAGED;
    if (cells.count == titles->count ||
        (titles->form == PERF_CSV && field_count > titles->count + (*count->cgroup != '\0')))
        for (size_t i = 0; i < cells.count; i++)
            values[i] = cells.at[i];
    else if (titles->form == PERF_CSV ||
             !place_by_column(line->import, titles, cells, text, values))
        return LINE_DAMAGED;
    for (size_t i = titles->count; i--;)
        perf_add_cell(line, titles->at[i].name, values[i] ?: "");
    count->is_heading = count->is_sure = true;
    return LINE_COUNT;
}
