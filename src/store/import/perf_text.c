/* The lines of perf stat's usual output. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "perf.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEADER "Performance counter stats for "

enum {
    NUMBER_BYTES = 64,
    TIME_DECIMALS = 9,
    MOST_WORDS = 3, /* a unit, an event and a cgroup */
};

static char *skip_blanks(const char *text)
{
    return (char *)text + strspn(text, BLANKS);
}

/* A number that is not grouped, up to the first byte that cannot belong to it; else NaN. */
static struct figure read_decimal(const char *text, unsigned *marks)
{
    const size_t length = strspn(text, DIGITS ".,");
    char copy[NUMBER_BYTES];
    struct figure figure;

    snprintf(copy, sizeof(copy), "%.*s", (int)length, text);

    const unsigned mark = strchr(copy, ',') ? MARK_COMMA : strchr(copy, '.') ? MARK_POINT : 0;

    if (!length || figure_read(copy, mark, &figure) != FIGURE_OK)
        return (struct figure){.value = NAN};
    *marks |= figure_mark(copy) ?: mark;
    return figure;
}

double perf_percentage(const char *text, unsigned *marks)
{
    const char *const end = text + strspn(text, DIGITS ".,");

    return !*end || *skip_blanks(end) == '%' ? read_decimal(text, marks).value / 100 : NAN;
}

/* "( +- 1.2% )", and the coverage as "(43.98%)" or, before Linux 4.1, "[43.98%]". */
static void read_remarks(const char *text, double *spread, double *coverage, unsigned *marks)
{
    while ((text = strpbrk(text, "(["))) {
        text = skip_blanks(text + 1);
        if (text_starts_with(text, "+-"))
            *spread = perf_percentage(skip_blanks(text + 2), marks);
        else if (text_starts_with(text, "scaled from "))
            *coverage = fmin(1, perf_percentage(text + strlen("scaled from "), marks));
        else if (text[strspn(text, DIGITS ".,")] == '%')
            *coverage = fmin(1, perf_percentage(text, marks));
    }
}

bool perf_read_header(struct arena *arena, const char *line, struct perf_report *report)
{
    const char *const header = strcasestr(line, HEADER);
    const char *const opening = header ? strchr(header, '\'') : NULL;

    if (!opening)
        return false;

    /* A command of several lines has its closing quote on a later one. */
    const char *const closing = strrchr(opening + 1, '\'') ?: strchr(opening, '\0');
    const char *const name = arena_strndup(arena, opening + 1, (size_t)(closing - opening - 1));
    const char *const runs = strchr(closing, '(');
    const double run_count = runs ? read_decimal(runs + 1, &(unsigned){0}).value : 1;

    report->run_count = run_count >= 1 && run_count < RUNS_UNTOLD ? (uint32_t)run_count : 1;
    report->scope = SCOPE_TASK;
    if (opening > header + strlen(HEADER)) {
        report->target =
            arena_printf(arena, "%s %s", strstr(header, "thread") ? "thread" : "process", name);
    } else if (strcmp(name, "system wide") == 0 || text_starts_with(name, "CPU(s) ")) {
        report->scope = SCOPE_SYSTEM;
    } else {
        report->target = "the command";
        report->command = name;
    }
    return true;
}

bool perf_read_footer(const char *line, struct perf_report *report)
{
    const char *const words = isdigit((unsigned char)*line) ? strcasestr(line, "seconds ") : NULL;
    double coverage;

    if (!words)
        return false;

    const char *const which = skip_blanks(words + strlen("seconds "));

    if (strcasecmp(which, "user") == 0) {
        report->user_s = read_decimal(line, &report->marks);
    } else if (strcasecmp(which, "sys") == 0) {
        report->system_s = read_decimal(line, &report->marks);
    } else if (strcasestr(which, "time elapsed") == which) {
        report->elapsed_s = read_decimal(line, &report->marks).value;
        read_remarks(which, &report->elapsed_spread, &coverage, &report->marks);
    } else {
        return false;
    }
    return true;
}

static char *cut_word(char **rest)
{
    char *const word = *rest, *const end = word + strcspn(word, BLANKS);

    *rest = skip_blanks(end);
    *end = '\0';
    return word;
}

/* perf prints the time with a point in every locale, so it is no evidence. */
static double take_time(char **rest)
{
    const char *const point = *rest + strspn(*rest, DIGITS);

    if (point == *rest || *point != '.' || strspn(point + 1, DIGITS) != TIME_DECIMALS ||
        !isblank((unsigned char)point[1 + TIME_DECIMALS]))
        return NAN;
    return read_decimal(cut_word(rest), &(unsigned){0}).value;
}

static bool starts_value(const char *text)
{
    return isdigit((unsigned char)*text) || *text == '<';
}

/* A thread's name may hold spaces, so it runs up to its number and a value. */
static const char *take_place(char **rest)
{
    char *const start = *rest, *end = start + strcspn(start, BLANKS);
    enum perf_place_kind kind = PLACE_UNKNOWN;

    if (*start == '<' || (starts_value(start) && !memchr(start, '-', (size_t)(end - start))))
        return "";
    for (size_t words = 0; kind == PLACE_UNKNOWN; words++) {
        const char blank = *end;

        if (!blank || words > MOST_WORDS)
            return "";
        *end = '\0';
        kind = perf_parse_place(start, &(struct place){0});
        if (kind == PLACE_UNKNOWN) {
            *end = blank;
            end = skip_blanks(end);
            end += strcspn(end, BLANKS);
        }
    }
    *rest = skip_blanks(end + 1);
    if (perf_place_has_size(kind))
        cut_word(rest);
    return start;
}

/* One space may part groups of digits. Returns the first byte after the value. */
static char *end_of_value(char *text)
{
    if (*text == '<')
        return strchr(text, '>') ? strchr(text, '>') + 1 : text;
    for (;;) {
        text += strcspn(text, BLANKS);
        if (*text != ' ' || !isdigit((unsigned char)text[1]) ||
            isalpha((unsigned char)text[1 + strspn(text + 1, DIGITS)]))
            return text;
        text++;
    }
}

/* Without a unit, perf leaves its column blank, so the event stands further from the value. */
static bool take_words(char *text, bool may_have_unit, struct perf_count *count)
{
    const char *words[MOST_WORDS + 1] = {"", "", "", ""};
    size_t word_count = 0;

    for (; *text && !strchr("#([", *text) && word_count <= MOST_WORDS; word_count++)
        words[word_count] = cut_word(&text);

    const bool has_unit =
        word_count == MOST_WORDS ||
        (word_count == 2 && (perf_is_unit(words[0]) ||
                             (may_have_unit && *words[1] != '/' && !perf_is_well_known(words[0]))));

    count->unit = has_unit ? words[0] : text_starts_with(text, "(msec)") ? "msec" : "";
    count->event = words[has_unit];
    count->cgroup = words[has_unit + 1];
    read_remarks(text, &count->spread, &count->coverage, &count->marks);
    if (*text == '#')
        read_decimal(skip_blanks(text + 1), &count->marks);
    return word_count <= MOST_WORDS && perf_may_be_event(count->event);
}

bool perf_read_text(struct import *import, struct perf_count *count)
{
    char *rest = import->line;

    *count = (struct perf_count){
        .form = PERF_TEXT, .time_s = take_time(&rest), .spread = NAN, .coverage = 1, .event = ""};
    /* The remarks of an event follow its last ratio, which may have a line of its own. */
    if (*rest == '#') {
        read_remarks(rest, &count->spread, &count->coverage, &count->marks);
        return false;
    }
    count->place = take_place(&rest);
    if (*rest && *skip_blanks(rest) == '#')
        read_remarks(rest, &count->spread, &count->coverage, &count->marks);
    if (!starts_value(rest))
        return false;

    char *const end = end_of_value(rest);
    char *const words = skip_blanks(end);
    const char blank = *end;

    if (words == end)
        return false;
    *end = '\0';
    count->value = rest;
    count->marks = figure_mark(rest);
    if (!take_words(words, words == end + 1, count))
        return false;
    /* A second number is the rest of a damaged one. Joined, they are refused. */
    if (isdigit((unsigned char)*count->unit))
        *end = blank;
    count->is_sure = !isnan(count->time_s) || perf_is_well_known(count->event);
    return true;
}
