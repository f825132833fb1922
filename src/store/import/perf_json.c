/* The lines of perf stat -j. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "perf.h"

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

enum perf_line_kind perf_read_json(struct perf_line *line, char *text)
{
    static const char *const places[] = {"core",   "cache", "cluster", "die",
                                         "socket", "node",  "thread"};
    struct arena *const arena = line->arena;
    const bool has_value = strstr(text, "\"counter-value\"");
    const bool has_ratio = strstr(text, "\"metric-") || strstr(text, "\"metricgroup\"");

    if (*text == '{' ? !has_value && !has_ratio : *text != '"' || !has_ratio)
        return LINE_OTHER;

    /* Linux 6.1 leaves out the opening brace of a further ratio. */
    json_t *const object = load_line(*text == '{' ? text : arena_printf(arena, "{%s", text));
    const char *const cpu = text_of(arena, object, "cpu");
    const double coverage = number_of(arena, object, "pcnt-running") / 100;
    struct perf_count *const count = &line->count;

    count->time_s = number_of(arena, object, "interval");
    count->place = *cpu ? arena_printf(arena, "CPU%s", cpu) : "";
    for (size_t i = 0; i < COUNT_OF(places) && !*count->place; i++)
        count->place = text_of(arena, object, places[i]);
    count->value = text_of(arena, object, "counter-value");
    count->unit = text_of(arena, object, "unit");
    count->event = text_of(arena, object, has_value ? "event" : "metricgroup");
    count->cgroup = text_of(arena, object, "cgroup");
    count->spread = number_of(arena, object, "variance") / 100;
    count->coverage = fmax(0, fmin(1, coverage));
    count->marks = figure_mark(count->value);
    count->is_sure = has_value;
    count->is_heading = !has_value && !isnan(coverage);
    line->ratio = text_of(arena, object, "metric-value");
    line->ratio_title = text_of(arena, object, "metric-unit");
    json_decref(object);
    if (!has_value)
        return *line->ratio || count->is_heading ? LINE_RATIO : LINE_REMARK;
    return *count->value && *count->event ? LINE_COUNT : LINE_DAMAGED;
}
