/* Reading the built-in event tables. They are part of the program, and tests check their form. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/embedded.h"
#include "table.h"

#define NO_SMT_SUFFIX "[no-smt]"

/* The next line that is neither blank nor a comment; NULL at the end. */
static char *next_line(char **text)
{
    for (char *line; (line = strsep(text, "\n"));)
        if (*line && *line != '#')
            return line;
    return NULL;
}

/* "" at the end of the line. */
static char *next_word(char **line)
{
    char *const word = *line + strspn(*line, " ");

    *line = word + strcspn(word, " ");
    if (**line)
        *(*line)++ = '\0';
    return word;
}

/* Reads "TEXT" or "TEXT; ADVICE". */
static const char *read_text_and_advice(char *line, const char **advice)
{
    const char *const text = text_trim(strsep(&line, ";"));

    *advice = line ? text_trim(line) : NULL;
    return text;
}

static void add_term(struct arena *arena, struct table_entry *entry, char *line)
{
    const char *const weight = next_word(&line);

    if (strcmp(weight, "none") == 0) {
        entry->cause = read_text_and_advice(line, &entry->advice);
        return;
    }

    const char *const vendor_name = next_word(&line);

    *ARENA_PUSH(arena, entry->terms, entry->term_count) = (struct table_term){
        .weight = strtod(weight, NULL),
        .vendor_name = strcmp(vendor_name, "-") == 0 ? NULL : vendor_name,
        .event = next_word(&line),
    };
}

static void add_entry(struct arena *arena, struct event_table *table, char *name, char *line)
{
    struct table_entry *const entry = ARENA_PUSH(arena, table->entries, table->entry_count);
    char *const suffix = strstr(name, NO_SMT_SUFFIX);

    if (suffix)
        *suffix = '\0';
    *entry = (struct table_entry){.name = name, .needs_smt_off = suffix != NULL};
    add_term(arena, entry, line);
}

static void inherit(struct arena *arena, struct event_table *table, const struct event_table *base)
{
    const size_t own_count = table->entry_count;

    for (size_t i = 0; i < base->entry_count; i++) {
        size_t own = 0;

        while (own < own_count && strcmp(table->entries[own].name, base->entries[i].name) != 0)
            own++;
        if (own == own_count)
            *ARENA_PUSH(arena, table->entries, table->entry_count) = base->entries[i];
    }
}

static const struct event_table *table_load(struct arena *arena, const char *folder,
                                            const char *name)
{
    return table_parse(arena, folder, name, arena_strdup(arena, embedded_find(folder, name)->text));
}

const struct event_table *table_parse(struct arena *arena, const char *folder, const char *name,
                                      char *text)
{
    struct event_table *const table = ARENA_NEW(arena, struct event_table, 1);
    char *bases = NULL;

    table->name = name;
    for (char *line; (line = next_line(&text));) {
        char *const first = next_word(&line);

        if (strcmp(first, "title") == 0)
            table->title = read_text_and_advice(line, &table->advice);
        else if (strcmp(first, "base") == 0)
            bases = line;
        else if (strcmp(first, "+") == 0 && table->entry_count)
            add_term(arena, &table->entries[table->entry_count - 1], line);
        else if (!text_starts_with(first, "cpu"))
            add_entry(arena, table, first, line);
    }
    while (bases && *bases)
        inherit(arena, table, table_load(arena, folder, next_word(&bases)));
    return table;
}

/* How many characters of the key a line "ROLE PATTERN" spells out; -1 if it does not match. */
static int closeness(const char *text, const char *role, const char *key)
{
    struct arena scratch = {0};
    const char *const prefix = arena_printf(&scratch, "\n%s ", role);
    int best = -1;

    while ((text = strstr(text, prefix))) {
        text += strlen(prefix);
        text += strspn(text, " ");

        const char *const pattern = arena_strndup(&scratch, text, strcspn(text, " \n"));
        const int length = (int)strcspn(pattern, "*");

        if (length > best && fnmatch(pattern, key, FNM_EXTMATCH) == 0)
            best = length;
    }
    arena_free(&scratch);
    return best;
}

const struct event_table *table_choose(struct arena *arena, const char *folder,
                                       const struct core_role *role, const char *key)
{
    const char *chosen = "generic";
    int best = -1;

    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (strcmp(file->folder, folder) != 0)
            continue;

        const int fit = closeness(file->text, role->table_key, key);

        if (fit > best) {
            best = fit;
            chosen = file->name;
        }
    }
    return table_load(arena, folder, chosen);
}

struct portable_list portable_list_read(struct arena *arena)
{
    struct portable_list list = {0};
    char *text = arena_strdup(arena, embedded_find("events", "portable")->text);

    for (char *line; (line = next_line(&text));) {
        const char *const name = next_word(&line);

        *ARENA_PUSH(arena, list.names, list.count) = (struct portable_name){name, text_trim(line)};
    }
    return list;
}
