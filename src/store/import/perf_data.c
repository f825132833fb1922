/* The lines of perf stat -x and -j. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "perf.h"

#define DIGITS "0123456789"

/* The fields of a line that have not been taken yet. */
struct cursor {
    struct fields fields;
    size_t next;
    int separator;
};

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
    *end = ',';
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

/* [cgroup] [spread] [running time, coverage]. Returns whether the last two were there. */
static bool take_tail(struct cursor *cursor, struct perf_count *count)
{
    if (cursor->next < cursor->fields.count && !is_value(peek(cursor, 0)))
        count->cgroup = take(cursor);
    if (is_percentage(peek(cursor, 0)) ||
        (is_percentage(peek(cursor, 1)) && is_digits(peek(cursor, 0)) && cursor->separator == ','))
        count->spread = perf_percentage(take_number(cursor, true), &count->marks);
    if (!is_value(peek(cursor, 0)) || !is_value(peek(cursor, 1)))
        return false;
    take(cursor);

    const bool has_decimals = is_digits(peek(cursor, 1)) && strlen(peek(cursor, 1)) == 2;
    const double coverage = perf_percentage(take_number(cursor, has_decimals), &count->marks);

    count->coverage = fmin(1, coverage);
    return !isnan(coverage);
}

/* Before Linux 3.14 the event came right after the value. */
static bool lacks_unit(const struct cursor *cursor)
{
    return perf_is_well_known(peek(cursor, 0)) ||
           (cursor->next + 1 == cursor->fields.count && strpbrk(peek(cursor, 0), DIGITS "/-._:"));
}

/* A comma may also stand in a number or a name, so any other separator goes before it. */
static struct cursor split_line(struct import *import)
{
    const char *const other = strpbrk(import->line, ";\t|");
    const bool is_other = other && (strchr(other + 1, *other) || !strchr(import->line, ','));
    const int separator = is_other ? *other : ',';

    return (struct cursor){.fields = import_split(import, import->line, separator),
                           .separator = separator};
}

bool perf_is_csv_ratio(struct import *import)
{
    const struct cursor cursor = split_line(import);

    /* Empty fields come before the number, but leading tabs have been trimmed. */
    for (size_t i = 1; i + 1 < cursor.fields.count; i++)
        if (is_value(peek(&cursor, i)) && !*peek(&cursor, i - 1))
            return true;
    return cursor.separator == '\t' && cursor.fields.count == 2 && strchr(peek(&cursor, 0), '.') &&
           !strchr(peek(&cursor, 1), '#');
}

bool perf_read_csv(struct import *import, struct perf_count *count)
{
    if (strstr(import->line, " | ")) /* perf pads no field; this is a row of some boxed table */
        return false;

    struct cursor cursor = split_line(import);
    struct figure time;

    *count = (struct perf_count){
        .form = PERF_CSV, .time_s = NAN, .place = "", .cgroup = "", .spread = NAN, .coverage = 1};
    if (strchr(peek(&cursor, 0), '.') && figure_read_plain(peek(&cursor, 0), &time) == FIGURE_OK &&
        (is_value(peek(&cursor, 1)) || is_value(peek(&cursor, 2)))) {
        count->time_s = time.value;
        take(&cursor);
    } else if (strcmp(peek(&cursor, 0), "summary") == 0) {
        take(&cursor);
    }

    const enum perf_place_kind kind = perf_parse_place(peek(&cursor, 0), &(struct place){0});

    if (kind != PLACE_NONE && kind != PLACE_UNKNOWN)
        count->place = take(&cursor);
    if (perf_place_has_size(kind))
        take(&cursor);
    count->value = take_number(&cursor, is_digits(peek(&cursor, 1)));
    count->unit = lacks_unit(&cursor) ? "" : take(&cursor);

    char *const event = take(&cursor);

    while (has_open_slash(event) && cursor.next < cursor.fields.count &&
           strlen(event) <= IMPORT_NAME_LIMIT_BYTES)
        rejoin(&cursor, event);
    count->event = event;
    count->marks = figure_mark(count->value);
    if (!perf_may_be_event(event) || is_value(count->unit))
        return false;

    const bool has_tail = take_tail(&cursor, count);
    const bool has_usual_unit = !*count->unit || perf_is_unit(count->unit);

    /* A damaged value in a line that is otherwise perf's must not go unnoticed. */
    if (!is_value(count->value))
        return count->is_sure = has_tail && has_usual_unit;
    count->is_sure =
        perf_is_well_known(event) || (has_tail && (has_usual_unit || strchr(event, '/')));
    return count->is_sure || has_tail || (has_usual_unit && cursor.next >= cursor.fields.count);
}

static const char *text_of(struct arena *arena, const json_t *line, const char *key)
{
    const json_t *const value = json_object_get(line, key);

    if (json_is_number(value))
        return arena_printf(arena, "%.17g", json_number_value(value));
    return json_is_string(value) ? arena_strdup(arena, json_string_value(value)) : "";
}

/* Later versions put some numbers in quotes. */
static double number_of(struct arena *arena, const json_t *line, const char *key)
{
    struct figure figure;

    return figure_read_plain(text_of(arena, line, key), &figure) == FIGURE_OK ? figure.value : NAN;
}

/* In some locales perf writes a decimal comma, which is not JSON. */
static json_t *load_line(char *text)
{
    bool in_string = false;

    for (char *next = text + 1; *next; next++) {
        if (*next == '\\' && next[1])
            next++;
        else if (*next == '"')
            in_string = !in_string;
        else if (*next == ',' && !in_string && strspn(next - 1, DIGITS) && strspn(next + 1, DIGITS))
            *next = '.';
    }
    return json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL);
}

bool perf_read_json(struct import *import, struct arena *arena, struct perf_count *count)
{
    static const char *const places[] = {"core",   "cache", "cluster", "die",
                                         "socket", "node",  "thread"};
    json_t *const line = load_line(import->line);
    const char *const cpu = text_of(arena, line, "cpu");

    *count = (struct perf_count){
        .form = PERF_JSON,
        .time_s = number_of(arena, line, "interval"),
        .place = *cpu ? arena_printf(arena, "CPU%s", cpu) : "",
        .value = text_of(arena, line, "counter-value"),
        .unit = text_of(arena, line, "unit"),
        .event = text_of(arena, line, "event"),
        .cgroup = text_of(arena, line, "cgroup"),
        .spread = number_of(arena, line, "variance") / 100,
        .coverage = fmax(0, fmin(1, number_of(arena, line, "pcnt-running") / 100)),
        .is_sure = true,
    };
    count->marks = figure_mark(count->value);
    for (size_t i = 0; i < COUNT_OF(places) && !*count->place; i++)
        count->place = text_of(arena, line, places[i]);
    json_decref(line);
    return *count->value && *count->event;
}
