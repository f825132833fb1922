#include "csv.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    UNIT_SEPARATOR = '\037', /* replaces a separator that import_split cannot split at */
    LONGEST_SEPARATOR_BYTES = 8,
    MOST_PARTS_OF_A_THREAD = 4,
};

/* The fields of a line that have not been taken yet. */
struct cursor {
    struct fields fields;
    size_t next;
    char separator; /* the first byte of the separator */
};

static bool has_more(const struct cursor *cursor)
{
    return cursor->next < cursor->fields.count;
}

static char *peek(const struct cursor *cursor, size_t ahead)
{
    return cursor->next + ahead < cursor->fields.count ? cursor->fields.at[cursor->next + ahead]
                                                       : "";
}

static char *take(struct cursor *cursor)
{
    char *const field = peek(cursor, 0);

    cursor->next++;
    return field;
}

/* Appends the next field to `field`, which was split because it holds the separator. */
static void rejoin(struct cursor *cursor, char *field)
{
    const char *const more = take(cursor);
    char *const end = strchr(field, '\0');

    memmove(end + 1, more, strlen(more) + 1);
    *end = cursor->separator;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

static bool is_value(const char *text)
{
    return (*text >= '0' && *text <= '9') || text_starts_with(text, "<not ");
}

/* If the comma is both the separator and the decimal mark, a number takes two fields. */
static char *take_number(struct cursor *cursor, bool has_decimals)
{
    char *const field = take(cursor);

    if (has_decimals && cursor->separator == ',' && is_digits(field))
        rejoin(cursor, field);
    return field;
}

/* Whether the name stops within its slashes, as "cpu/event=1" does. */
static bool has_open_slash(const char *event)
{
    const char *const first = strchr(event, '/');

    return first && first == strrchr(event, '/');
}

static bool is_percentage(const char *text)
{
    return is_value(text) && strchr(text, '%');
}

/* Whether a percentage with its two decimals stands that far ahead. */
static bool has_coverage_at(const struct cursor *cursor, size_t ahead)
{
    const char *const field = peek(cursor, ahead), *const mark = field + strspn(field, DIGITS);

    if (is_digits(field))
        return cursor->separator == ',' && is_digits(peek(cursor, ahead + 1)) &&
               strlen(peek(cursor, ahead + 1)) == 2;
    return mark > field && strchr(".,", *mark) && is_digits(mark + 1) && strlen(mark + 1) == 2;
}

static bool is_at_spread(const struct cursor *cursor)
{
    return is_percentage(peek(cursor, 0)) ||
           (is_percentage(peek(cursor, 1)) && is_digits(peek(cursor, 0)) &&
            cursor->separator == ',' && !strchr(peek(cursor, 1), '.'));
}

/* The tail follows the event: a spread, or the running time and the coverage, or nothing. */
static bool is_at_tail(const struct cursor *cursor)
{
    return !has_more(cursor) || is_at_spread(cursor) ||
           (is_digits(peek(cursor, 0)) && has_coverage_at(cursor, 1));
}

/* The name of a cgroup may start with digits, or even consist of them. */
static bool is_at_cgroup(const struct cursor *cursor)
{
    struct cursor after = *cursor;

    after.next++;

    /* A spreadsheet saves 100.00 as 100, which must not be taken for a running time. */
    const bool may_be_coverage = is_digits(peek(&after, 0)) &&
                                 strlen(peek(&after, 0)) <= strlen("100") &&
                                 *peek(&after, 0) != '0';

    return !is_at_tail(cursor) && (!is_value(peek(cursor, 0)) ||
                                   (has_more(&after) && is_at_tail(&after) && !may_be_coverage));
}

/* Takes the spread, the running time and the coverage. Returns whether the last two were there. */
static bool take_tail(struct cursor *cursor, struct perf_count *count)
{
    if (is_at_spread(cursor))
        count->spread = perf_read_percentage(take_number(cursor, true), &count->marks);
    if (!is_value(peek(cursor, 0)) || !is_value(peek(cursor, 1)))
        return false;
    take(cursor);

    const double coverage =
        perf_read_percentage(take_number(cursor, has_coverage_at(cursor, 0)), &count->marks);

    count->coverage = fmin(1, coverage);
    return !isnan(coverage);
}

static const char *take_rest(struct cursor *cursor)
{
    char *const field = take(cursor);

    while (has_more(cursor) && strlen(field) <= IMPORT_NAME_LIMIT_BYTES)
        rejoin(cursor, field);
    return field;
}

static bool starts_coverage(const char *text)
{
    const size_t whole = strspn(text, DIGITS);

    return whole && whole <= strlen("100") && (text[whole] == '.' || text[whole] == ',') &&
           strspn(text + whole + 1, DIGITS) == 2 && !isalnum((unsigned char)text[whole + 3]);
}

/* Finds the separator as the text on both sides of a running time that a coverage follows. */
static const char *find_separator(struct arena *arena, const char *line)
{
    for (const char *number = line; *(number += strcspn(number, DIGITS));) {
        const char *const gap = number + strspn(number, DIGITS);
        size_t length = 0;

        while (gap[length] && !isalnum((unsigned char)gap[length]))
            length++;
        /* The quotes that a spreadsheet adds are no part of a separator. */
        if (length && length <= LONGEST_SEPARATOR_BYTES && length < (size_t)(number - line) &&
            memcmp(number - length, gap, length) == 0 && starts_coverage(gap + length) &&
            *gap != '.' && !memchr(gap, '"', length))
            return arena_strndup(arena, gap, length);
        number = gap;
    }
    return NULL;
}

static void take_ratio(struct cursor *cursor, struct perf_line *line)
{
    line->ratio = take(cursor);
    line->ratio_title = take_rest(cursor);
    if (find_separator(line->arena, line->ratio_title))
        line->fault = PERF_JOINED_LINES;
}

/* Before Linux 3.14 the event came right after the value. */
static bool lacks_unit(const struct cursor *cursor)
{
    return perf_is_well_known(peek(cursor, 0)) ||
           (cursor->next + 1 == cursor->fields.count && strpbrk(peek(cursor, 0), DIGITS "/-._:"));
}

/* The spaces in "<not counted>" and "NAME [PMU]" stay, even if the separator is a space. */
static void replace_separators(char *text, const char *separator)
{
    char *to = text;
    bool in_brackets = false;

    for (const char *from = text; *from;) {
        in_brackets = text_starts_with(from, "<not ") || (in_brackets && *from != '>');
        if (text_starts_with(from, separator) && !in_brackets && !text_starts_with(from, " [")) {
            *to++ = UNIT_SEPARATOR;
            from += strlen(separator);
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

/* A comma may also stand in a number or a name, so any other usual separator is preferred. */
static const char *guess_separator(struct arena *arena, const char *text)
{
    const char *const other = strpbrk(text, ";\t|");
    const bool is_other = other && (strchr(other + 1, *other) || !strchr(text, ','));

    return is_other ? arena_strndup(arena, other, 1) : ",";
}

static struct cursor split_line(struct import *import, char *text, const char *separator)
{
    const bool is_plain = *separator != ' ' && !separator[1];

    if (!is_plain)
        replace_separators(text, separator);
    return (struct cursor){import_split(import, text, is_plain ? *separator : UNIT_SEPARATOR),
                           .separator = *separator};
}

/* Returns how many fields the column's name takes. A thread's name may hold the separator. */
static size_t count_parts(const struct cursor *cursor)
{
    if (perf_parse_column(peek(cursor, 0), NULL) != COLUMN_UNKNOWN)
        return *peek(cursor, 0) != '\0';
    for (size_t last = 1; last < MOST_PARTS_OF_A_THREAD && !is_value(peek(cursor, 0)); last++)
        if (perf_parse_column(peek(cursor, last), NULL) == COLUMN_THREAD)
            return last + 1;
    return 0;
}

/* Takes the time, the column and its number of CPUs, as far as the line has them. */
static void take_prefix(struct cursor *cursor, struct perf_count *count)
{
    const char *const point = strchr(peek(cursor, 0), '.');
    const double time_s = point ? number_read_plain(peek(cursor, 0)).value : NAN;

    if (point && !isnan(time_s) &&
        (strlen(point) == strlen(".000000000") || is_value(peek(cursor, 1)) ||
         is_value(peek(cursor, 2)))) {
        count->time_s = time_s;
        take(cursor);
    } else if (strcmp(peek(cursor, 0), "summary") == 0) {
        take(cursor);
    }

    size_t parts = count_parts(cursor);
    char *const column = parts ? take(cursor) : "";

    for (; parts > 1; parts--)
        rejoin(cursor, column);
    count->column = column;
    /* With -A, no number of CPUs follows the cores of an event that has the term "percore". */
    if (perf_column_has_size(perf_parse_column(column, NULL)) &&
        (*peek(cursor, 1) || !strstr(peek(cursor, 2), "/")))
        take(cursor);
}

/* Reads a line without a value. A group of metrics starts with a running time and maybe a name. */
static enum perf_line_kind read_ratio(struct cursor *cursor, struct perf_line *line)
{
    while (has_more(cursor) && !*peek(cursor, 0))
        take(cursor);
    if (!has_more(cursor))
        return LINE_REMARK;
    line->count.is_metric_only = is_at_tail(cursor) && take_tail(cursor, &line->count);
    while (has_more(cursor) && !*peek(cursor, 0))
        take(cursor);
    if (is_value(peek(cursor, 0) + (*peek(cursor, 0) == '-')))
        take_ratio(cursor, line);
    else if (line->count.is_metric_only)
        line->count.event = take_rest(cursor);
    else if (cursor->next + 1 < cursor->fields.count && cursor->separator != ' ')
        return LINE_OTHER;
    return LINE_RATIO;
}

/* With a separator such as ':', a cgroup looks like the end of the name, and is kept in it. */
static const char *take_event(struct cursor *cursor)
{
    char *const event = take(cursor);
    const bool may_be_in_name = strchr(":=-_/@", cursor->separator);

    while ((may_be_in_name || has_open_slash(event)) && !is_at_tail(cursor) &&
           strlen(event) <= IMPORT_NAME_LIMIT_BYTES) {
        char *const joint = strchr(event, '\0');

        rejoin(cursor, event);
        /* A spreadsheet may have split the name at its commas, and saved another separator. */
        if (!may_be_in_name)
            *joint = ',';
    }
    return event;
}

static bool read_count(struct cursor *cursor, struct perf_line *line)
{
    struct perf_count *const count = &line->count;

    count->value = take_number(cursor, is_digits(peek(cursor, 1)));
    count->unit = lacks_unit(cursor) ? "" : take(cursor);
    count->event = take_event(cursor);
    count->marks = number_decimal_mark(count->value);
    if (!perf_may_be_event(count->event) || is_value(count->unit))
        return false;
    if (is_at_cgroup(cursor))
        count->cgroup = take(cursor);

    const bool has_tail = take_tail(cursor, count);
    const bool has_usual_unit = !*count->unit || perf_is_unit(count->unit);
    const bool has_ended = !has_more(cursor);

    if (has_tail)
        take_ratio(cursor, line);
    else if (!strchr(",;\t|", cursor->separator))
        return false;
    /* A damaged value in a line that is otherwise perf's must not go unnoticed. */
    if (!is_value(count->value))
        return count->is_sure = has_tail && has_usual_unit;
    count->is_sure = perf_is_well_known(count->event) ||
                     (has_tail && (has_usual_unit || strchr(count->event, '/')));
    return count->is_sure || has_tail || (has_usual_unit && has_ended);
}

/* Whether the fields can be a value, a unit and an event, and then the tail. */
static bool looks_like_count(struct cursor cursor)
{
    for (cursor.next = 3; has_more(&cursor); cursor.next++)
        if (is_at_tail(&cursor) && perf_may_be_event(cursor.fields.at[cursor.next - 1]))
            return true;
    return false;
}

enum perf_line_kind perf_read_csv(struct perf_line *line)
{
    char *const text = perf_start_line(line, PERF_CSV);
    const struct import *const import = line->import;
    const char *const shown = find_separator(line->arena, text);
    const bool is_as_before = *line->separator && strstr(text, line->separator);

    /* perf pads no field, so bars between spaces are those of some boxed table. */
    if (strstr(text, " | ") || (!shown && !is_as_before && !import_separator(text)))
        return LINE_OTHER;

    const char *const separator = shown
                                      ?: is_as_before ? line->separator
                                                      : guess_separator(line->arena, text);
    struct cursor cursor = split_line(line->import, text, separator);
    const bool is_like_a_count = shown && looks_like_count(cursor);

    take_prefix(&cursor, &line->count);

    /* Empty fields at the start were trimmed, if the separator is white space. */
    const bool was_trimmed = isblank((unsigned char)*separator) &&
                             import->line > import->untrimmed && *import->untrimmed == *separator &&
                             !cursor.next && !is_like_a_count;

    if ((!*peek(&cursor, 0) && !is_like_a_count) ||
        (was_trimmed && (is_as_before || cursor.fields.count == 2)))
        return read_ratio(&cursor, line);
    if (!read_count(&cursor, line))
        return is_like_a_count ? LINE_DAMAGED : LINE_OTHER;
    line->separator = shown ?: line->separator;
    return line->fault ? LINE_DAMAGED : LINE_COUNT;
}
