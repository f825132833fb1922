#include "metric_names.h"

#include <ctype.h>
#include <string.h>

enum {
    TITLE_WIDTH = 20, /* perf pads shorter titles on the left, and puts one space after each. */
};

/* These titles consist of plain words, so they cannot be recognised by their shape. */
static const struct phrase {
    const char *text;
    bool is_percentage;
    bool is_top_down; /* percore cannot derive the metric from the counts. */
} phrases[] = {
    {"retiring", true, true},
    {"bad speculation", true, true},
    {"frontend bound", true, true},
    {"backend bound", true, true},
    {"heavy operations", true, true},
    {"light operations", true, true},
    {"branch mispredict", true, true},
    {"machine clears", true, true},
    {"fetch latency", true, true},
    {"fetch bandwidth", true, true},
    {"memory bound", true, true},
    {"core bound", true, true},
    {"frontend cycles idle", true, false},
    {"backend cycles idle", true, false},
    {"insn per cycle", false, false},
    {"stalled cycles per insn", false, false},
    {"CPUs utilized", false, false},
};

/* Returns the phrase with which the text starts, or NULL. */
static const struct phrase *phrase_at(const char *text)
{
    for (const struct phrase *it = phrases; it < phrases + COUNT_OF(phrases); it++)
        if (strncasecmp(text, it->text, strlen(it->text)) == 0 &&
            strchr(" ", text[strlen(it->text)]))
            return it;
    return NULL;
}

static const struct phrase *find_phrase(const char *title)
{
    const struct phrase *const phrase = phrase_at(title);

    return phrase && !title[strlen(phrase->text)] ? phrase : NULL;
}

static bool is_identifier(const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)word[i]) && !strchr("_.-", word[i]))
            return false;
    return isalpha((unsigned char)*word);
}

/* Returns where the name starts in "IPC" or "%  tma_retiring"; NULL if the title has none. */
static const char *find_name(const char *title)
{
    const char *const space = strrchr(title, ' '), *const name = space ? space + 1 : title;
    const bool has_name =
        space ? (space > title && space[-1] == ' ') || strchr(name, '_') : strcmp(name, "GHz") != 0;

    return has_name && is_identifier(name, strlen(name)) ? name : NULL;
}

const char *perf_metric_name(struct arena *arena, const char *title)
{
    const struct phrase *const phrase = find_phrase(title);
    const char *const name = phrase ? NULL : find_name(title);

    if (name && name > title)
        return arena_printf(arena, "%s [%s]", name,
                            text_trim(arena_strndup(arena, title, (size_t)(name - title))));
    if (phrase ? phrase->is_percentage : !name && strstr(title, " of all "))
        return arena_printf(arena, "%s [%%]", phrase ? phrase->text : title);
    return arena_strdup(arena, title);
}

bool perf_title_adds_to_counts(const char *title)
{
    const struct phrase *const phrase = find_phrase(title);

    return phrase ? phrase->is_top_down : find_name(title) != NULL;
}

bool perf_is_distinctive_title(const char *title)
{
    const char *const name = find_name(title);

    return find_phrase(title) || strstr(title, "-misses of all ") ||
           (name && (text_starts_with(name, "tma_") ||
                     (name > title + 1 && name[-2] == ' ' && strchr(name, '_'))));
}

static size_t word_length(const char *text)
{
    return strcspn(text, " ");
}

static const char *after_word(const char *text)
{
    text += word_length(text);
    return text + strspn(text, " ");
}

/* Two spaces follow a unit. They also follow a title if the next title has one byte of padding. */
static bool is_unit(const char *word)
{
    const char *const next = after_word(word);

    return *next && next == word + word_length(word) + 2 && !phrase_at(next) &&
           (word_length(next) != TITLE_WIDTH - 1 || !is_identifier(word, word_length(word)) ||
            !memchr(word, '_', word_length(word)));
}

/* Whether the word starts a title such as "branch-misses of all branches". */
static bool starts_share(const char *word)
{
    return text_starts_with(word + word_length(word), " of all ");
}

/* One space separates the words of a title, but it also comes before a title without padding. */
static const char *end_of_title(const char *title)
{
    const struct phrase *const phrase = phrase_at(title);

    if (phrase)
        return title + strlen(phrase->text);

    const char *end = is_unit(title) ? after_word(title) : title;

    for (end += word_length(end); *end == ' ' && end[1] != ' '; end += 1 + word_length(end + 1))
        if (word_length(end + 1) >= TITLE_WIDTH || is_unit(end + 1) || starts_share(end + 1) ||
            (phrase_at(end + 1) && strlen(phrase_at(end + 1)->text) >= TITLE_WIDTH))
            break;
    return end;
}

/* Skips a closing quote and one of the `gaps`, with any spaces. Without a gap it skips nothing. */
static const char *skip_gap(const char *text, const char *gaps)
{
    const char *const end = text + (*text == '"'), *const next = end + strspn(end, " ");

    if (*next && strchr(gaps, *next))
        return next + 1 + strspn(next + 1, " ");
    return next > end && strchr(gaps, ' ') ? next : text;
}

/* Skips the titles of the time and the column, which a spreadsheet may have put in quotes. */
static const char *skip_leading_titles(const char *text, const char *gaps,
                                       struct perf_heading *heading)
{
    static const char *const leading[] = {"time",  "comm-pid", "socket", "die", "cluster",
                                          "cache", "node",     "core",   "cpu"};

    for (size_t i = 0; i < COUNT_OF(leading); i++) {
        const char *const word = text + (*text == '"');
        const size_t length = strlen(leading[i]);

        if (strncasecmp(word, leading[i], length) != 0 || phrase_at(word) ||
            skip_gap(word + length, gaps) == word + length)
            continue;
        heading->has_time |= i == 0;
        heading->has_column |= i > 0;
        text = skip_gap(word + length, gaps);

        const char *const size = text + (*text == '"');

        /* Some versions print "cpus" without a gap before the next title. */
        if (strncasecmp(size, "cpus", strlen("cpus")) == 0 && !phrase_at(size))
            text = skip_gap(size + strlen("cpus"), gaps);
    }
    return text;
}

/* Returns false if the text cannot be a title. */
static bool add_title(struct arena *arena, struct perf_heading *heading, const char *title,
                      size_t end)
{
    *ARENA_PUSH(arena, heading->cells, heading->count) =
        (struct perf_heading_cell){perf_metric_name(arena, title), end};
    heading->is_distinctive |= perf_is_distinctive_title(title);
    return *title && !isdigit((unsigned char)*title) && !strchr(title, '#') &&
           heading->count <= IMPORT_EVENT_LIMIT;
}

static bool split_csv(struct import *import, struct arena *arena, const char *text,
                      struct perf_heading *heading)
{
    const struct fields fields =
        import_split(import, arena_strdup(arena, text), heading->separator);

    for (size_t i = 0; i < fields.count; i++)
        if (!add_title(arena, heading, fields.at[i], 0))
            return false;
    return fields.count;
}

/* `text` must point into the current line, so that the offsets are right. */
static bool split_text(const struct import *import, struct arena *arena, const char *text,
                       struct perf_heading *heading)
{
    for (const char *end; *text; text = end + strspn(end, " ")) {
        end = end_of_title(text);
        if (!add_title(arena, heading, arena_strndup(arena, text, (size_t)(end - text)),
                       import_offset(import, end)))
            return false;
    }
    return true;
}

bool perf_read_heading(struct import *import, struct arena *arena, bool is_expected,
                       struct perf_heading *heading)
{
    const bool is_comment = *import->line == '#';
    const char *const line = import->line + (is_comment ? strspn(import->line, "# ") : 0);

    *heading = (struct perf_heading){0};

    const char *const rest = skip_leading_titles(line, is_comment ? " \t" : ",;\t|", heading);

    if (!*rest || (is_comment && (!heading->has_time || strstr(line, " counts "))))
        return false;
    /* perf puts commas after the leading titles, whatever the separator is. */
    heading->separator = is_comment ? 0 : import_separator(rest) ?: import_separator(line);
    /* Unlike most programs, perf ends the line with a separator. */
    heading->is_distinctive =
        is_comment || (rest > line && rest[strlen(rest) - 1] == heading->separator);
    if (heading->separator)
        return split_csv(import, arena, rest, heading) && heading->is_distinctive;
    return split_text(import, arena, rest, heading) && (is_expected || heading->is_distinctive);
}
