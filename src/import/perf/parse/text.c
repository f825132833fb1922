#include "text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define HEADER "Performance counter stats for "

enum {
    LONGEST_WORD_BYTES = 64,
    TIME_DECIMALS = 9,
    MOST_WORDS = 3, /* a unit, an event and a cgroup */
};

static char *skip_blanks(const char *text)
{
    return (char *)text + strspn(text, BLANKS);
}

/* The spread is like "( +- 1.2% )", and the coverage "(43.98%)" or, before 4.1, "[43.98%]". */
static void read_spread_and_coverage(const char *text, double *spread, double *coverage,
                                     unsigned *marks)
{
    while ((text = strpbrk(text, "(["))) {
        text = skip_blanks(text + 1);
        if (text_starts_with(text, "+-"))
            *spread = perf_read_percentage(skip_blanks(text + 2), marks);
        else if (text_starts_with(text, "scaled from "))
            *coverage = fmin(1, perf_read_percentage(text + strlen("scaled from "), marks));
        else if (text[strspn(text, DIGITS ".,")] == '%')
            *coverage = fmin(1, perf_read_percentage(text, marks));
    }
}

bool perf_read_header(struct arena *arena, const char *line, struct perf_report *report)
{
    const char *const header = strcasestr(line, HEADER);
    const char *const opening = header ? strchr(header, '\'') : NULL;

    if (!opening)
        return false;

    /* If the command has several lines, its closing quote is on a later line. */
    const char *const closing = strrchr(opening + 1, '\'') ?: strchr(opening, '\0');
    const char *const name = arena_strndup(arena, opening + 1, (size_t)(closing - opening - 1));
    const char *const runs = strchr(closing, '(');
    const double run_count = runs ? perf_read_decimal(runs + 1, &(unsigned){0}).value : 1;

    report->run_count = run_count >= 1 && run_count < RUN_COUNT_UNKNOWN ? (uint32_t)run_count : 1;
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
        report->user_s = perf_read_decimal(line, &report->marks);
    } else if (strcasecmp(which, "sys") == 0) {
        report->system_s = perf_read_decimal(line, &report->marks);
    } else if (strcasestr(which, "time elapsed") == which) {
        report->elapsed_s = perf_read_decimal(line, &report->marks).value;
        report->has_elapsed_error = memmem(line, (size_t)(words - line), "+-", strlen("+-"));
        read_spread_and_coverage(which, &report->elapsed_spread, &coverage, &report->marks);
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

/* Returns the end of the interval's time with which the text starts, or NULL if it does not. */
static const char *end_of_time(const char *text)
{
    const char *const point = text + strspn(text, DIGITS);

    return point > text && *point == '.' && strspn(point + 1, DIGITS) == TIME_DECIMALS
               ? point + 1 + TIME_DECIMALS
               : NULL;
}

char *perf_skip_stray_text(char *line)
{
    if (*line != '{' && strstr(line, "{\""))
        return strstr(line, "{\"");
    for (char *word = line; *(word = skip_blanks(word + strcspn(word, BLANKS)));)
        if (end_of_time(word))
            return word;
    return NULL;
}

static bool starts_value(const char *text)
{
    return isdigit((unsigned char)*text) || *text == '<';
}

/* Takes the name of a column, or returns "". A thread's name may hold spaces before its id. */
static const char *take_column(char **rest)
{
    char *const start = *rest, *end = start + strcspn(start, BLANKS);
    enum perf_column_kind kind = COLUMN_UNKNOWN;

    if (*start == '<' || (starts_value(start) && !memchr(start, '-', (size_t)(end - start))))
        return "";
    for (size_t words = 0; kind == COLUMN_UNKNOWN; words++) {
        const char blank = *end;

        if (!blank || words > MOST_WORDS)
            return "";
        *end = '\0';
        kind = perf_parse_column(start, NULL);
        if (kind == COLUMN_UNKNOWN) {
            *end = blank;
            end = skip_blanks(end);
            end += strcspn(end, BLANKS);
        }
    }
    *rest = skip_blanks(end + 1);

    /* With -A, no number of CPUs follows the cores of an event that has the term "percore". */
    const char *const gap = *rest + strcspn(*rest, BLANKS);

    if (perf_column_has_size(kind) &&
        (!strstr(gap, "percore") || (starts_value(skip_blanks(gap)) && skip_blanks(gap) > gap + 1)))
        cut_word(rest);
    return start;
}

char *perf_take_prefix(char *text, struct perf_count *count, bool may_be_ratio)
{
    const char *const end = end_of_time(text);

    /* perf prints the time with a point in every locale, so that mark proves nothing. */
    if (end && isblank((unsigned char)*end))
        count->time_s = perf_read_decimal(cut_word(&text), &(unsigned){0}).value;
    count->column = may_be_ratio && *text == '#' ? "" : take_column(&text);
    return text;
}

/* Returns the first byte after a value, whose groups of digits may be separated by one space. */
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

/* Whether a number in the text is followed by a well-known event. */
static bool holds_a_count(const char *text)
{
    char word[LONGEST_WORD_BYTES];

    for (bool follows_number = false; *(text = skip_blanks(text)); text += strcspn(text, BLANKS)) {
        snprintf(word, sizeof(word), "%.*s", (int)strcspn(text, BLANKS), text);
        if (follows_number && perf_is_well_known(word))
            return true;
        follows_number = isdigit((unsigned char)*word) || (follows_number && perf_is_unit(word));
    }
    return false;
}

/* Reads what follows the event: "# RATIO TITLE", then the spread and the coverage. */
static void read_tail(char *text, struct perf_line *line)
{
    struct perf_count *const count = &line->count;
    char *const hash = strchr(text, '#');

    read_spread_and_coverage(text, &count->spread, &count->coverage, &count->marks);
    if (!hash) {
        line->fault = holds_a_count(text) ? PERF_JOINED_LINES : NULL;
        return;
    }
    text = skip_blanks(hash + 1);
    perf_read_decimal(text, &count->marks);
    line->ratio = cut_word(&text);
    line->fault = holds_a_count(text) ? PERF_JOINED_LINES : NULL;
    text[strcspn(text, "([")] = '\0';
    line->ratio_title = text_trim(text);
}

/* Cuts a word, or "NAME [PMU]", which perf prints for events that it does not merge. */
static char *cut_name(char **rest)
{
    char *const name = *rest, *const end = name + strcspn(name, BLANKS);

    if (text_starts_with(end, " [") && isalpha((unsigned char)end[2]))
        *rest = end + 1;
    cut_word(rest);
    return name;
}

/* Takes the unit, event and cgroup. A unit is likely if only one space follows the value. */
static bool take_words(char *text, bool may_have_unit, struct perf_line *line)
{
    struct perf_count *const count = &line->count;
    const char *words[MOST_WORDS + 1] = {"", "", "", ""};
    size_t word_count = 0;

    for (; *text && !strchr("#([", *text) && word_count <= MOST_WORDS; word_count++)
        words[word_count] = cut_name(&text);

    const bool has_unit =
        word_count == MOST_WORDS ||
        (word_count == 2 && (perf_is_unit(words[0]) ||
                             (may_have_unit && *words[1] != '/' && !perf_is_well_known(words[0]))));

    count->unit = has_unit ? words[0] : text_starts_with(text, "(msec)") ? "msec" : "";
    count->event = words[has_unit];
    count->cgroup = words[has_unit + 1];
    read_tail(text, line);
    return word_count <= MOST_WORDS && perf_may_be_event(count->event);
}

static bool is_group_name(const char *text)
{
    const char *const after = skip_blanks(text + strcspn(text, BLANKS));

    return isalpha((unsigned char)*text) && (!*after || *after == '(');
}

/* Reads a ratio without a count. The first of a group follows "TopdownL1" or "TopdownL1 (PMU)". */
static enum perf_line_kind read_ratio(char *text, struct perf_line *line)
{
    char *const hash = strchr(text, '#');

    if (!hash)
        return LINE_OTHER;

    const bool is_padded = hash > text + 1 && hash[-1] == ' ' && hash[-2] == ' ';

    read_tail(hash, line);
    *hash = '\0';
    line->count.event = text_trim(text);
    line->count.is_metric_only = *text;
    if (*text && !(is_padded && is_group_name(text)))
        return hash[1] == '#' || !hash[1] ? LINE_REMARK : LINE_OTHER; /* --table draws bars of #. */
    return strpbrk(line->ratio, ".,") || strstr(line->ratio, "nan") ? LINE_RATIO : LINE_REMARK;
}

enum perf_line_kind perf_read_text(struct perf_line *line)
{
    struct perf_count *const count = &line->count;
    char *const rest = perf_take_prefix(perf_start_line(line, PERF_TEXT), count, true);
    char *const end = starts_value(rest) ? end_of_value(rest) : rest;
    char *const words = skip_blanks(end);
    const char blank = *end;

    if (words == end || *words == '(')
        return read_ratio(rest, line);
    *end = '\0';
    count->value = rest;
    count->marks = number_decimal_mark(rest);
    if (!take_words(words, words == end + 1, line))
        return LINE_OTHER;
    /* A unit that is a number is the rest of a damaged value. Rejoined, the value is refused. */
    if (isdigit((unsigned char)count->unit[strspn(count->unit, ",.")]))
        *end = blank;
    count->is_sure = !isnan(count->time_s) || perf_is_well_known(count->event);
    return line->fault ? LINE_DAMAGED : LINE_COUNT;
}
