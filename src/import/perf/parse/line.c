/* A line of perf stat, in whichever form. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "count.h"

#define LARGEST_RATE 1e6 /* before its prefix */

enum {
    LONGEST_RATIO_BYTES = 64,
};

char *perf_start_line(struct perf_line *line, enum perf_form form)
{
    line->count = (struct perf_count){.line_number = (uint32_t)line->import->line_number,
                                      .form = form,
                                      .time_s = NAN,
                                      .place = "",
                                      .value = "",
                                      .unit = "",
                                      .event = "",
                                      .cgroup = "",
                                      .spread = NAN,
                                      .coverage = 1};
    line->ratio = line->ratio_title = "";
    line->fault = NULL;
    return arena_strdup(line->arena, line->import->line);
}

static enum perf_line_kind try_form(struct perf_line *line, enum perf_form form)
{
    static enum perf_line_kind (*const readers[])(struct perf_line *, char *) = {
        [PERF_TEXT] = perf_read_text, [PERF_CSV] = perf_read_csv, [PERF_JSON] = perf_read_json};

    return readers[form](line, perf_start_line(line, form));
}

static enum perf_line_kind read_any_form(struct perf_line *line)
{
    const char *const text = line->import->line;
    enum perf_line_kind kind = strchr("{\"", *text) ? try_form(line, PERF_JSON) : LINE_OTHER;

    if (kind || *text == '{')
        return kind;
    kind = try_form(line, PERF_CSV);
    if (kind == LINE_COUNT || line->fault || (kind && *line->separator))
        return kind;

    /* Blanks may be the separator, or the padding of text. */
    struct perf_line as_text = *line;
    const enum perf_line_kind text_kind = try_form(&as_text, PERF_TEXT);

    if (kind && (!text_kind || (!strchr(text, '#') && !as_text.count.is_sure)))
        return kind;
    *line = as_text;
    return text_kind;
}

enum number_status perf_read_ratio(const char *text, struct parsed_number *figure)
{
    const size_t length = strcspn(text, "%");
    char number[LONGEST_RATIO_BYTES];

    if (length >= sizeof(number) || (text[length] && text[length + 1]))
        return NUMBER_MALFORMED;
    snprintf(number, sizeof(number), "%.*s", (int)length, text);
    return number_read(number, strchr(number, ',') ? MARK_COMMA : MARK_POINT, figure);
}

void perf_add_cell(struct perf_line *line, const char *name, const char *text)
{
    struct perf_count *const count = &line->count;
    struct parsed_number figure;
    const enum number_status fault = perf_read_ratio(text, &figure);
    const struct perf_metric metric = {
        .name = name,
        .next = count->metrics,
        .value = fault ? NAN : figure.value,
        .coverage_steps = (uint16_t)lround(count->coverage * PERF_COVERAGE_STEPS),
        .decimals = fault ? 0 : (uint8_t)figure.decimals,
        .is_blank = !*text && !*line->ratio_title,
    };

    if (fault > NUMBER_NO_VALUE && line->import->store)
        import_note(line->import, "'%.80s' is not a number, so %.80s has no value", text, name);
    count->has_ratio_with_mark |= strpbrk(text, ".,") != NULL;
    count->metrics = ARENA_COPY(line->arena, &metric, 1);
}

static float rate_per_s(const struct perf_line *line)
{
    static const struct {
        const char *title;
        double per_s;
    } units[] = {{"/sec", 1}, {"K/sec", 1e3}, {"M/sec", 1e6}, {"G/sec", 1e9}, {"GHz", 1e9}};
    const char *const mark = strpbrk(line->ratio, ".,");
    struct parsed_number rate;

    for (size_t i = 0; mark && strlen(mark) >= strlen(".000") && i < COUNT_OF(units); i++)
        if (strcmp(line->ratio_title, units[i].title) == 0 &&
            perf_read_ratio(line->ratio, &rate) == NUMBER_OK && rate.value >= 1 &&
            rate.value < LARGEST_RATE)
            return (float)(rate.value * units[i].per_s);
    return 0;
}

enum perf_line_kind perf_read_line(struct perf_line *line)
{
    const enum perf_line_kind kind = read_any_form(line);

    if (kind != LINE_COUNT && kind != LINE_RATIO)
        return kind;
    line->count.rate_per_s = rate_per_s(line);
    line->count.has_ratio_with_mark |= strpbrk(line->ratio, ".,") != NULL;
    if (perf_title_adds_to_counts(line->ratio_title))
        perf_add_cell(line, perf_name_title(line->arena, line->ratio_title), line->ratio);
    return kind;
}

bool perf_has_value(const struct perf_count *count, const char *text)
{
    return strcasecmp(count->value, text) == 0;
}
