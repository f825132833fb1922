/* The lines of perf stat -x. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "count.h"

#define DIGITS "0123456789"

enum {
    STAND_IN = '\037', /* for a separator that import_split does not take */
    MOST_PARTS_OF_A_THREAD = 4,
};

/* The fields of a line that have not been taken yet. */
struct cursor {
    struct fields fields;
    size_t next;
    char separator; /* or its first byte */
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

/* perf quotes nothing, so a field that holds the separator must be put together again. */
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

/* With -x, in a locale of decimal commas, a number is two fields. */
static char *take_number(struct cursor *cursor, bool has_decimals)
{
    char *const field = take(cursor);

    if (has_decimals && cursor->separator == ',' && is_digits(field))
        rejoin(cursor, field);
    return field;
}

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

static bool is_at_tail(const struct cursor *cursor)
{
    return !has_more(cursor) || is_at_spread(cursor) ||
           (is_digits(peek(cursor, 0)) && has_coverage_at(cursor, 1));
}

/* Its name may start with digits, or be nothing else. */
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

/* [spread] [running time, coverage]. Returns whether the last two were there. */
static bool take_tail(struct cursor *cursor, struct perf_count *count)
{
    if (is_at_spread(cursor))
        count->spread = perf_percentage(take_number(cursor, true), &count->marks);
    if (!is_value(peek(cursor, 0)) || !is_value(peek(cursor, 1)))
        return false;
    take(cursor);

    const double coverage =
        perf_percentage(take_number(cursor, has_coverage_at(cursor, 0)), &count->marks);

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

static void take_ratio(struct cursor *cursor, struct perf_line *line)
{
    line->ratio = take(cursor);
    line->ratio_title = take_rest(cursor);
    if (perf_find_separator(line->arena, line->ratio_title))
        line->fault = PERF_JOINED_LINES;
}

/* Before Linux 3.14 the event came right after the value. */
static bool lacks_unit(const struct cursor *cursor)
{
    return perf_is_well_known(peek(cursor, 0)) ||
           (cursor->next + 1 == cursor->fields.count && strpbrk(peek(cursor, 0), DIGITS "/-._:"));
}

/* The space in "<not counted>" and in "NAME [PMU]" parts no fields. */
static void put_stand_ins(char *text, const char *separator)
{
    char *to = text;
    bool in_brackets = false;

    for (const char *from = text; *from;) {
        in_brackets = text_starts_with(from, "<not ") || (in_brackets && *from != '>');
        if (text_starts_with(from, separator) && !in_brackets && !text_starts_with(from, " [")) {
            *to++ = STAND_IN;
            from += strlen(separator);
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

/* A comma may also stand in a number or a name, so any other separator goes before it. */
static const char *usual_separator(struct arena *arena, const char *text)
{
    const char *const other = strpbrk(text, ";\t|");
    const bool is_other = other && (strchr(other + 1, *other) || !strchr(text, ','));

    return is_other ? arena_strndup(arena, other, 1) : ",";
}

static struct cursor split_line(struct import *import, char *text, const char *separator)
{
    const bool is_plain = *separator != ' ' && !separator[1];

    if (!is_plain)
        put_stand_ins(text, separator);
    return (struct cursor){.fields = import_split(import, text, is_plain ? *separator : STAND_IN),
                           .separator = *separator};
}

/* How many fields the name of a column takes. That of a thread may hold the separator. */
static size_t count_parts(const struct cursor *cursor)
{
    if (perf_parse_place(peek(cursor, 0), &(struct import_column){0}) != PLACE_UNKNOWN)
        return *peek(cursor, 0) != '\0';
    for (size_t last = 1; last < MOST_PARTS_OF_A_THREAD && !is_value(peek(cursor, 0)); last++)
        if (perf_parse_place(peek(cursor, last), &(struct import_column){0}) == PLACE_THREAD)
            return last + 1;
    return 0;
}

static void take_prefix(struct cursor *cursor, struct perf_count *count)
{
    const char *const point = strchr(peek(cursor, 0), '.');
    struct parsed_number time;

    if (point && number_read_plain(peek(cursor, 0), &time) == NUMBER_OK &&
        (strlen(point) == strlen(".000000000") || is_value(peek(cursor, 1)) ||
         is_value(peek(cursor, 2)))) {
        count->time_s = time.value;
        take(cursor);
    } else if (strcmp(peek(cursor, 0), "summary") == 0) {
        take(cursor);
    }

    size_t parts = count_parts(cursor);
    char *const place = parts ? take(cursor) : "";

    for (; parts > 1; parts--)
        rejoin(cursor, place);
    count->place = place;
    /* With -A, the cores of an event with "percore" have no size. */
    if (perf_place_has_size(perf_parse_place(place, &(struct import_column){0})) &&
        (*peek(cursor, 1) || !strstr(peek(cursor, 2), "/")))
        take(cursor);
}

/* It has no value. The heading of a group has a running time, and perhaps the group's name. */
static enum perf_line_kind read_ratio(struct cursor *cursor, struct perf_line *line)
{
    while (has_more(cursor) && !*peek(cursor, 0))
        take(cursor);
    if (!has_more(cursor))
        return LINE_REMARK;
    line->count.is_heading = is_at_tail(cursor) && take_tail(cursor, &line->count);
    while (has_more(cursor) && !*peek(cursor, 0))
        take(cursor);
    if (is_value(peek(cursor, 0) + (*peek(cursor, 0) == '-')))
        take_ratio(cursor, line);
    else if (line->count.is_heading)
        line->count.event = take_rest(cursor);
    else if (cursor->next + 1 < cursor->fields.count && cursor->separator != ' ')
        return LINE_OTHER;
    return LINE_RATIO;
}

/* With a separator such as ':', a cgroup cannot be told from the end of the name, and stays there.
 */
static const char *take_event(struct cursor *cursor)
{
    char *const event = take(cursor);
    const bool may_be_in_name = strchr(":=-_/@", cursor->separator);

    while ((may_be_in_name || has_open_slash(event)) && !is_at_tail(cursor) &&
           strlen(event) <= IMPORT_NAME_LIMIT_BYTES) {
        char *const joint = strchr(event, '\0');

        rejoin(cursor, event);
        /* A spreadsheet may have split it at its commas, and saved it with another separator. */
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

/* A value, a unit, an event with a letter in it, and then the running time. */
static bool looks_like_count(struct cursor cursor)
{
    for (cursor.next = 3; has_more(&cursor); cursor.next++)
        if (is_at_tail(&cursor) && perf_may_be_event(cursor.fields.at[cursor.next - 1]))
            return true;
    return false;
}

enum perf_line_kind perf_read_csv(struct perf_line *line, char *text)
{
    const struct import *const import = line->import;
    const char *const shown = perf_find_separator(line->arena, text);
    const bool is_as_before = *line->separator && strstr(text, line->separator);

    /* perf pads no field, so bars between spaces are those of some boxed table. */
    if (strstr(text, " | ") || (!shown && !is_as_before && !import_separator(text)))
        return LINE_OTHER;

    const char *const separator = shown
                                      ?: is_as_before ? line->separator
                                                      : usual_separator(line->arena, text);
    struct cursor cursor = split_line(line->import, text, separator);
    const bool is_like_a_count = shown && looks_like_count(cursor);

    take_prefix(&cursor, &line->count);

    /* Empty fields at the start were trimmed, if the separator is white space. */
    const bool was_trimmed = isblank((unsigned char)*separator) && import->line > import->buffer &&
                             *import->buffer == *separator && !cursor.next && !is_like_a_count;

    if ((!*peek(&cursor, 0) && !is_like_a_count) ||
        (was_trimmed && (is_as_before || cursor.fields.count == 2)))
        return read_ratio(&cursor, line);
    if (!read_count(&cursor, line))
        return is_like_a_count ? LINE_DAMAGED : LINE_OTHER;
    line->separator = shown ?: line->separator;
    return line->fault ? LINE_DAMAGED : LINE_COUNT;
}
