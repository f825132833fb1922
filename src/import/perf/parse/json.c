/* The lines of perf stat -j. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "count.h"

#define DIGITS "0123456789"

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
    struct parsed_number figure;

    return number_read_plain(text_of(arena, line, key), &figure) == NUMBER_OK ? figure.value : NAN;
}

/* Makes an empty string of three letters and their sign. Returns the last byte of it. */
static char *blank_out(char *word)
{
    if (word[-1] == '-')
        word[-1] = ' ';
    word[0] = ' ';
    word[1] = word[2] = '"';
    return word + 2;
}

/* perf may write a decimal comma, "nan" or "inf", none of which is JSON. */
static json_t *load_line(char *text, size_t flags)
{
    bool in_string = false;

    for (char *next = text + 1; *next; next++) {
        if (*next == '\\' && next[1])
            next++;
        else if (*next == '"')
            in_string = !in_string;
        else if (*next == ',' && !in_string && strspn(next - 1, DIGITS) && strspn(next + 1, DIGITS))
            *next = '.';
        else if (!in_string && (text_starts_with(next, "nan") || text_starts_with(next, "inf")))
            next = blank_out(next);
    }
    return json_loads(text, flags | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL);
}

static const char *const places[] = {"core", "cache", "cluster", "die", "socket", "node", "thread"};

static void read_position(struct arena *arena, const json_t *object, struct perf_count *count)
{
    const char *const cpu = text_of(arena, object, "cpu");

    count->time_s = number_of(arena, object, "interval");
    count->place = *cpu ? arena_printf(arena, "CPU%s", cpu) : "";
    for (size_t i = 0; i < COUNT_OF(places) && !*count->place; i++)
        count->place = text_of(arena, object, places[i]);
    count->cgroup = text_of(arena, object, "cgroup");
}

static bool is_position(const char *key)
{
    static const char *const others[] = {"interval", "cpu", "cgroup", "aggregate-number",
                                         "counters"};

    for (size_t i = 0; i < COUNT_OF(places) + COUNT_OF(others); i++)
        if (strcmp(key, i < COUNT_OF(places) ? places[i] : others[i - COUNT_OF(places)]) == 0)
            return true;
    return false;
}

/* With --metric-only, each title is a key, and its value a string. */
static enum perf_line_kind read_row(struct perf_line *line, char *text)
{
    json_t *const object = load_line(text, 0), *value;
    json_t *const strict = load_line(text, JSON_REJECT_DUPLICATES);
    struct name_list titles = {0};
    bool is_telling = json_object_get(object, "interval") && strstr(text, "\" : ");
    bool has_only_ratios = true;
    const char *key;

    json_object_foreach(object, key, value) {
        if (is_position(key))
            continue;
        is_telling |= perf_is_telling_title(key);
        has_only_ratios &= json_is_string(value) &&
                           (strcmp(json_string_value(value), "none") == 0 ||
                            perf_read_ratio(json_string_value(value), &(struct parsed_number){0}) !=
                                NUMBER_MALFORMED);
        *ARENA_PUSH(line->arena, titles.names, titles.count) = key;
    }

    const bool is_row = is_telling && has_only_ratios && titles.count;

    read_position(line->arena, object, &line->count);
    for (size_t i = titles.count; is_row && i--;) {
        const char *const cell = text_of(line->arena, object, titles.names[i]);

        perf_add_cell(line, perf_name_title(line->arena, titles.names[i]),
                      strcmp(cell, "none") == 0 ? "" : cell);
    }
    if (is_row && !strict)
        line->fault =
            "this row of --metric-only has a title twice, so its values cannot be told apart";
    line->count.is_heading = line->count.is_sure = is_row;
    json_decref(object);
    json_decref(strict);
    return line->fault ? LINE_DAMAGED : is_row ? LINE_COUNT : LINE_OTHER;
}

static const char *find_fault(const char *text)
{
    const char *const value = strstr(text, "\"counter-value\"");

    if (value)
        return strstr(value + 1, "\"counter-value\"") ? PERF_JOINED_LINES : NULL;
    return strstr(text, "{\"metric-value\"") && !strstr(text, "\"metric-unit\"")
               ? "before version 6.2, perf stat -j --metric-only does not say which value is "
                 "which; use -x"
               : NULL;
}

enum perf_line_kind perf_read_json(struct perf_line *line, char *text)
{
    struct arena *const arena = line->arena;
    const bool has_value = strstr(text, "\"counter-value\"");
    const bool has_ratio = strstr(text, "\"metric-") || strstr(text, "\"metricgroup\"");

    if (*text == '{' && !has_value && !has_ratio)
        return read_row(line, text);
    if (*text != '{' && (*text != '"' || !has_ratio))
        return LINE_OTHER;
    line->fault = find_fault(text);
    line->count.is_sure = line->fault;
    if (line->fault)
        return LINE_DAMAGED;

    /* Linux 6.1 leaves out the opening brace of a further ratio. */
    json_t *const object = load_line(*text == '{' ? text : arena_printf(arena, "{%s", text), 0);
    const double coverage = number_of(arena, object, "pcnt-running") / 100;
    struct perf_count *const count = &line->count;

    read_position(arena, object, count);
    count->value = text_of(arena, object, "counter-value");
    count->unit = text_of(arena, object, "unit");
    count->event = text_of(arena, object, has_value ? "event" : "metricgroup");
    count->spread = number_of(arena, object, "variance") / 100;
    count->coverage = fmax(0, fmin(1, coverage));
    count->marks = number_decimal_mark(count->value);
    count->is_sure = has_value;
    count->is_heading = !has_value && !isnan(coverage);
    line->ratio = text_of(arena, object, "metric-value");
    line->ratio_title = text_of(arena, object, "metric-unit");
    json_decref(object);
    if (!has_value)
        return *line->ratio || *line->ratio_title || count->is_heading ? LINE_RATIO : LINE_REMARK;
    return *count->value && *count->event ? LINE_COUNT : LINE_DAMAGED;
}
