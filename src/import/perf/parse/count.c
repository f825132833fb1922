#include "count.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NUMBER_BYTES = 64,
};

const struct perf_count perf_empty_count = {.time_s = NAN,
                                            .column = "",
                                            .value = "",
                                            .unit = "",
                                            .event = "",
                                            .cgroup = "",
                                            .spread = NAN,
                                            .coverage = 1};

char *perf_start_line(struct perf_line *line, enum perf_form form)
{
    line->count = perf_empty_count;
    line->count.line_number = (uint32_t)line->import->line_count;
    line->count.form = form;
    line->ratio = line->ratio_title = "";
    line->fault = NULL;
    return arena_strdup(line->arena, line->import->line);
}

struct parsed_number perf_read_ratio(const char *text)
{
    const size_t length = strcspn(text, "%");
    char number[NUMBER_BYTES];

    if (length >= sizeof(number) || (text[length] && text[length + 1]))
        return (struct parsed_number){NAN, .status = NUMBER_MALFORMED};
    snprintf(number, sizeof(number), "%.*s", (int)length, text);
    return number_read(number, strchr(number, ',') ? MARK_COMMA : MARK_POINT);
}

void perf_prepend_metric(struct perf_line *line, const char *name, const char *text)
{
    struct perf_count *const count = &line->count;
    const struct parsed_number number = perf_read_ratio(text);
    const struct perf_metric metric = {
        .name = name,
        .next = count->metrics,
        .value = number.value,
        .coverage_steps = (uint16_t)lround(count->coverage * IMPORT_COVERAGE_STEPS),
        .decimals = (uint8_t)number.decimals,
        .is_blank = !*text && !*line->ratio_title,
    };

    if (number.status > NUMBER_NO_VALUE)
        import_note(line->import, "'%.80s' is not a number, so %.80s has no value", text, name);
    count->has_ratio_with_mark |= strpbrk(text, ".,") != NULL;
    count->metrics = ARENA_COPY(line->arena, &metric, 1);
}

struct parsed_number perf_read_decimal(const char *text, unsigned *marks)
{
    char copy[NUMBER_BYTES];

    snprintf(copy, sizeof(copy), "%.*s", (int)strspn(text, DIGITS ".,"), text);

    const unsigned mark = strchr(copy, ',') ? MARK_COMMA : strchr(copy, '.') ? MARK_POINT : 0;
    const struct parsed_number number = number_read(copy, mark);

    if (number.status == NUMBER_OK)
        *marks |= number_decimal_mark(copy) ?: mark;
    return number;
}

double perf_read_percentage(const char *text, unsigned *marks)
{
    const char *const end = text + strspn(text, DIGITS ".,");

    return !*end || end[strspn(end, BLANKS)] == '%' ? perf_read_decimal(text, marks).value / 100
                                                    : NAN;
}

bool perf_has_value(const struct perf_count *count, const char *text)
{
    return strcasecmp(count->value, text) == 0;
}

bool perf_is_same_event(const struct perf_count *a, const struct perf_count *b)
{
    return strcmp(a->event, b->event) == 0 && strcmp(a->column, b->column) == 0 &&
           strcmp(a->cgroup, b->cgroup) == 0;
}

const char *perf_intern(struct arena *arena, struct name_index *texts, const char *text)
{
    if (!*text)
        return "";

    void **const slot = name_index_slot(arena, texts, text);

    return *slot = *slot ?: arena_strdup(arena, text);
}
