/* Finds turbostat's heading in a line. */
#include <string.h>

#include "rows.h"

static int separator_of(const char *line)
{
    const int separator = strchr(line, '\t') ? '\t' : import_separator(line);

    return separator && !strstr(strchr(line, separator), "  ") ? separator : ' ';
}

static bool may_be_title(const char *text)
{
    return *text && !strchr("-$#", *text) && !strpbrk(text, " ,:=") &&
           number_read_plain(text, &(struct parsed_number){0}) == NUMBER_MALFORMED;
}

static bool is_known(const char *title)
{
    return turbostat_is_telling(title) || turbostat_role_of(title) != ROLE_VALUE;
}

/* The longest known title with which a text ends; else all of it. Short ones could be chance. */
static char *find_known_end(char *text)
{
    for (char *title = text; *title; title++)
        if (strcmp(title, "CPU") == 0 ||
            (is_known(title) && (title == text || strlen(title) > strlen("CPU"))))
            return title;
    return text;
}

/* A program that does not end its line leaves text before the first title. */
static struct fields skip_stray_text(struct fields words, int separator)
{
    size_t first = 0;

    for (size_t i = 0; separator == ' ' && i + 2 < words.count; i++)
        if (strchr(words.at[i], '\0')[-1] == ':' && is_known(words.at[i + 1]))
            first = i + 1;
    /* An option shows the line to be a command that names columns. */
    if (separator == '\t' || (separator != ' ' && !strstr(*words.at, " -")))
        *words.at = find_known_end(*words.at);
    return (struct fields){words.at + first, words.count - first};
}

/* Some versions of 2017 print no tab after a title. Returns the length of the first of two. */
static size_t find_joint(const char *title)
{
    static const char *const unended[] = {"GFXWatt", "CPUGFX%"};

    for (size_t i = 0; i < COUNT_OF(unended); i++)
        if (text_starts_with(title, unended[i]) && title[strlen(unended[i])])
            return strlen(unended[i]);
    return 0;
}

struct heading turbostat_find_heading(struct import *import, struct arena *arena)
{
    struct heading heading = {.separator = separator_of(import->line)};
    struct fields words =
        import_split(import, arena_strdup(arena, import->line), heading.separator);
    bool tells = false;

    if (words.count)
        words = skip_stray_text(words, heading.separator);
    for (size_t i = 0; i < words.count; i++) {
        const char *title = words.at[i];

        if (!may_be_title(title))
            return (struct heading){0};
        for (size_t length; (length = find_joint(title)); title += length)
            *ARENA_PUSH(arena, heading.titles.names, heading.titles.count) =
                arena_strndup(arena, title, length);
        *ARENA_PUSH(arena, heading.titles.names, heading.titles.count) = title;
        tells |= turbostat_is_telling(title);
    }
    return tells ? heading : (struct heading){0};
}
