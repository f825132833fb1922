/* Reads group files. doc/groups.md gives the grammar. */
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "percore/base/text.h"
#include "percore/base/user.h"
#include "percore/group/group.h"

#define BLANKS " \t\v\f"
#define NO_BREAK_SPACE "\xc2\xa0"

enum keyword {
    KEYWORD_SHORT,
    KEYWORD_REQUIRE_NOHT,
    KEYWORD_EVENTSET,
    KEYWORD_METRICS,
    KEYWORD_LONG,
    KEYWORD_LUA,
    KEYWORD_NONE,
};

static const struct {
    const char *name;
    bool takes_text; /* Text may follow on the keyword's line. */
    bool opens_section;
} keywords[KEYWORD_NONE] = {
    [KEYWORD_SHORT] = {"SHORT", true, false},
    [KEYWORD_REQUIRE_NOHT] = {"REQUIRE_NOHT", false, false},
    [KEYWORD_EVENTSET] = {"EVENTSET", false, true},
    [KEYWORD_METRICS] = {"METRICS", false, true},
    [KEYWORD_LONG] = {"LONG", true, true},
    [KEYWORD_LUA] = {"LUA", false, true},
};

struct group_reader {
    struct arena *arena;
    struct group *group;
    struct error *error;
    uint32_t line;
    enum keyword section;
    uint32_t keywords_seen; /* a bit for each enum keyword */
    char *help;             /* It has room for the whole file. */
    size_t help_length;
};

/* Skips the first word of a line, and the colon that some people put after a keyword. */
static const char *after_first_word(const char *line)
{
    line += strcspn(line, BLANKS ":");
    line += *line == ':';
    return line + strspn(line, BLANKS);
}

/* A metric named "Long stalls", or a heading "Metrics" within the help, is not a keyword. */
static enum keyword keyword_of(const struct group_reader *reader, const char *line)
{
    const size_t length = strcspn(line, BLANKS ":");
    const char *const rest = after_first_word(line);

    for (enum keyword keyword = 0; keyword < KEYWORD_NONE; keyword++) {
        const char *const name = keywords[keyword].name;

        if (length != strlen(name) || strncasecmp(line, name, length) != 0)
            continue;
        if (reader->section == KEYWORD_LONG && (reader->keywords_seen & 1U << keyword))
            break;
        if (!*rest || *rest == '#' ||
            (keywords[keyword].takes_text &&
             (reader->section == KEYWORD_NONE || text_starts_with(line, name))))
            return keyword;
    }
    return KEYWORD_NONE;
}

static void add_help(struct group_reader *reader, const char *line)
{
    reader->help_length += (size_t)sprintf(reader->help + reader->help_length, "%s\n", line);
}

static void read_keyword(struct group_reader *reader, enum keyword keyword, const char *text)
{
    reader->keywords_seen |= 1U << keyword;
    reader->section = keywords[keyword].opens_section ? keyword : KEYWORD_NONE;
    if (keyword == KEYWORD_SHORT)
        reader->group->summary = text;
    else if (keyword == KEYWORD_REQUIRE_NOHT)
        reader->group->needs_smt_off = true;
    else if (keyword == KEYWORD_LONG)
        add_help(reader, text);
}

/* Fails for a near miss. Otherwise "METRIC" would pass for an event, and "EVENTS" for a title. */
static bool check_for_mistyped_keyword(struct group_reader *reader, const char *line)
{
    struct suggestion suggestion = {.wanted = line};

    if (strlen(line) > sizeof("REQUIRE_NOHT"))
        return true;
    for (enum keyword keyword = 0; keyword < KEYWORD_NONE; keyword++)
        suggestion_offer(&suggestion, keywords[keyword].name);
    return suggestion.distance > strlen(suggestion.best) / 4 ||
           suggestion_fail(&suggestion, "keyword", reader->error);
}

/* Returns the next word of a line, or NULL. */
static char *take_word(char **rest)
{
    return strtok_r(*rest, BLANKS, rest);
}

static bool read_event(struct group_reader *reader, char *line)
{
    struct group_event event = {.counter = "", .options = "", .line = reader->line};
    char *words[3] = {0};
    size_t count = 0;

    for (char *word; count < COUNT_OF(words) && (word = take_word(&line)) && *word != '#';)
        words[count++] = word;
    if (count == 0 || count > 2 || *words[0] == ':')
        return error_set(reader->error, STATUS_BAD_INPUT,
                         "a line of EVENTSET is 'COUNTER[:OPTION...] EVENT' or 'EVENT'");
    event.name = words[count - 1];
    if (count == 2) {
        event.counter = strsep(&words[0], ":");
        event.options = words[0] ?: "";
    }

    const struct group_event *const earlier = group_find_counter(reader->group, event.counter);

    if (earlier)
        return error_set(reader->error, STATUS_BAD_INPUT,
                         "the counter '%.200s' is already used in line %u", event.counter,
                         earlier->line);
    return group_append_event(reader->arena, reader->group, event, reader->error);
}

/* Detects "IPC instructions / cycles", which would show cycles as "IPC instructions /". */
static bool is_cut_by_a_space(const struct group_reader *reader, const char *name,
                              const char *formula)
{
    const char *const space = strrchr(name, ' ');
    const char *const word = space ? space + 1 : name;

    if (strchr("+-*/^(,", word[strlen(word) - 1]))
        return true;
    /* Of the operators, only a minus can start a formula that parses. */
    return space && *formula == '-' && *word != '[' &&
           (strpbrk(word, "+*/") || group_find_event(reader->group, word));
}

static bool read_metric(struct group_reader *reader, char *line)
{
    char *const name = arena_alloc(reader->arena, strlen(line) + 1, 1);
    char *name_end = name;
    const char *formula = take_word(&line);

    for (const char *word; (word = take_word(&line)); formula = word)
        name_end += sprintf(name_end, "%s%s", name_end == name ? "" : " ", formula);
    if (name_end == name)
        return error_set(reader->error, STATUS_BAD_INPUT,
                         "a line of METRICS is 'NAME FORMULA', but this one holds only '%.200s'",
                         formula);

    struct group_metric metric = {.name = name, .line = reader->line};
    struct error fault;

    if (is_cut_by_a_space(reader, name, formula))
        error_set(&fault, STATUS_BAD_INPUT,
                  "a formula in a file holds no spaces, but the name before '%.100s' ends as a "
                  "formula does",
                  formula);
    else
        metric.formula = formula_parse(reader->arena, formula, &fault);
    if (!metric.formula)
        metric.fault = arena_strdup(reader->arena, fault.text);
    return group_append_metric(reader->arena, reader->group, metric, reader->error);
}

static bool read_line(struct group_reader *reader, char *indented)
{
    char *const line = text_trim(indented);
    const enum keyword keyword = keyword_of(reader, line);

    if (keyword != KEYWORD_NONE) {
        read_keyword(reader, keyword, after_first_word(line));
        return true;
    }
    if (reader->section == KEYWORD_LONG && *indented != '#')
        add_help(reader, indented);
    if (!*line || *line == '#' || reader->section == KEYWORD_LONG || reader->section == KEYWORD_LUA)
        return true;
    if (!check_for_mistyped_keyword(reader, line))
        return false;
    if (reader->section == KEYWORD_EVENTSET)
        return read_event(reader, line);
    if (reader->section == KEYWORD_METRICS)
        return read_metric(reader, line);
    /* A line before the first keyword is a title, and is ignored. */
    return !reader->keywords_seen ||
           error_set(reader->error, STATUS_BAD_INPUT,
                     "expected EVENTSET, METRICS or LONG on a line of its own before '%.60s'",
                     line);
}

static bool read_lines(struct group_reader *reader, char *text)
{
    for (reader->line = 1; *text; reader->line++) {
        char *const line = text;
        char *const end = line + strcspn(line, "\r\n");

        text = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        if (!read_line(reader, line))
            return false;
    }
    reader->line = 1;
    return reader->group->event_count || reader->group->metric_count ||
           error_set(reader->error, STATUS_BAD_INPUT,
                     "a group needs lines under EVENTSET or METRICS, and this file has none");
}

/* Replaces the no-break spaces that come with text pasted from a web page. */
static char *copy_with_plain_spaces(struct arena *arena, const char *text)
{
    char *const copy = arena_alloc(arena, strlen(text) + 1, 1);

    for (char *end = copy; *text; end++) {
        if (text_starts_with(text, NO_BREAK_SPACE)) {
            *end = ' ';
            text += strlen(NO_BREAK_SPACE);
        } else {
            *end = *text++;
        }
    }
    return copy;
}

/* LIKWID's counters TMA0 to TMA3 hold fractions of all slots, but Linux's events count slots. */
static const struct formula *divide_by_slots(const struct formula *node, void *context)
{
    const struct group_reader *const reader = context;
    const struct group_event *const event =
        node->kind == FORMULA_NAME ? group_find_counter(reader->group, node->name) : NULL;

    if (!event || *event->options || fnmatch("TMA[0-3]", event->counter, 0) != 0 ||
        fnmatch("@(RETIRING|BAD_SPECULATION|FRONTEND_BOUND|BACKEND_BOUND)", event->name,
                FNM_EXTMATCH) != 0)
        return node;
    return formula_parse(
        reader->arena, arena_printf(reader->arena, "%s/TOPDOWN_SLOTS", event->name), reader->error);
}

struct group *group_parse(struct arena *arena, const char *name, const char *path, const char *text,
                          struct error *error)
{
    struct group_reader reader = {
        .arena = arena,
        .group = group_new(arena, name),
        .error = error,
        .section = KEYWORD_NONE,
        .help = arena_alloc(arena, strlen(text) + sizeof("\n"), 1),
    };

    if (text_starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    if (!read_lines(&reader, copy_with_plain_spaces(arena, text))) {
        error_prefix(error, "%s:%u: ", path ? path : name, reader.line);
        return NULL;
    }
    reader.group->path = path ? arena_strdup(arena, path) : NULL;
    reader.group->help = text_trim(reader.help);
    for (size_t i = 0; i < reader.group->metric_count; i++) {
        struct group_metric *const metric = &reader.group->metrics[i];

        if (metric->formula)
            metric->formula = formula_rewrite(arena, metric->formula, divide_by_slots, &reader);
    }
    return reader.group;
}

struct group *group_load(struct arena *arena, const char *path, struct error *error)
{
    const char *const text = user_read_text(arena, path, GROUP_FILE_LIMIT_BYTES, error);
    char *const name = arena_strdup(arena, basename(path));
    char *const extension = strrchr(name, '.');

    if (extension && extension != name)
        *extension = '\0';
    return text ? group_parse(arena, name, path, text, error) : NULL;
}
