#include "json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "metric_names.h"

#define COLUMN_KEY_COUNT 7

/* These keys say where a value belongs. The first COLUMN_KEY_COUNT of them name a column. */
static const char *const position_keys[] = {"core",   "cache",  "cluster",          "die",
                                            "socket", "node",   "thread",           "interval",
                                            "cpu",    "cgroup", "aggregate-number", "counters"};

/* Returns a string or a number as text, or "" if the line lacks the key. */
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
    return number_read_plain(text_of(arena, line, key)).value;
}

/* Overwrites "nan" or "inf", and its sign, with an empty string. Returns the last byte written. */
static char *blank_out(char *word)
{
    if (word[-1] == '-')
        word[-1] = ' ';
    word[0] = ' ';
    word[1] = word[2] = '"';
    return word + 2;
}

/* Parses a line after mending it: perf may write a decimal comma, "nan" or "inf". */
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

static void read_position(struct arena *arena, const json_t *object, struct perf_count *count)
{
    const char *const cpu = text_of(arena, object, "cpu");

    count->time_s = number_of(arena, object, "interval");
    count->column = *cpu ? arena_printf(arena, "CPU%s", cpu) : "";
    for (size_t i = 0; i < COLUMN_KEY_COUNT && !*count->column; i++)
        count->column = text_of(arena, object, position_keys[i]);
    count->cgroup = text_of(arena, object, "cgroup");
}

static bool is_position(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(position_keys); i++)
        if (strcmp(key, position_keys[i]) == 0)
            return true;
    return false;
}

/* With --metric-only, each metric's title is a key, and its value is a string. */
static enum perf_line_kind read_row(struct perf_line *line, char *text)
{
    json_t *const object = load_line(text, 0), *value;
    json_t *const strict = load_line(text, JSON_REJECT_DUPLICATES);
    struct name_list titles = {0};
    bool is_distinctive = json_object_get(object, "interval") && strstr(text, "\" : ");
    bool has_only_ratios = true;
    const char *key;

    json_object_foreach(object, key, value) {
        if (is_position(key))
            continue;
        is_distinctive |= perf_is_distinctive_title(key);
        has_only_ratios &= json_is_string(value) &&
                           (strcmp(json_string_value(value), "none") == 0 ||
                            perf_read_ratio(json_string_value(value)).status != NUMBER_MALFORMED);
        *ARENA_PUSH(line->arena, titles.names, titles.count) = key;
    }

    const bool is_row = is_distinctive && has_only_ratios && titles.count;

    read_position(line->arena, object, &line->count);
    for (size_t i = titles.count; is_row && i--;) {
        const char *const cell = text_of(line->arena, object, titles.names[i]);

        perf_prepend_metric(line, perf_metric_name(line->arena, titles.names[i]),
                            strcmp(cell, "none") == 0 ? "" : cell);
    }
    if (is_row && !strict)
        line->fault =
            "this row of --metric-only has a title twice, so its values cannot be told apart";
    line->count.is_metric_only = line->count.is_sure = is_row;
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

enum perf_line_kind perf_read_json(struct perf_line *line)
{
    char *const text = perf_start_line(line, PERF_JSON);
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
    count->is_metric_only = !has_value && !isnan(coverage);
    line->ratio = text_of(arena, object, "metric-value");
    line->ratio_title = text_of(arena, object, "metric-unit");
    json_decref(object);
    if (!has_value)
        return *line->ratio || *line->ratio_title || count->is_metric_only ? LINE_RATIO
                                                                           : LINE_REMARK;
    return *count->value && *count->event ? LINE_COUNT : LINE_DAMAGED;
}
