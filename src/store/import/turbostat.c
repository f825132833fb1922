/* turbostat. Each column is a metric that it gives, and its summary row holds their Totals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "turbostat.h"

#define LOOK_AHEAD_BYTES ((size_t)1 << 16)

static int separator_of(const char *line)
{
    const int separator = import_separator(line);

    return separator && !strstr(line, "  ") ? separator : ' ';
}

static bool has_heading(struct import *import)
{
    return turbostat_is_heading(import_split(import, import->line, separator_of(import->line)));
}

/* The file does not tell when the first interval began. It is taken to be as long as the second. */
static void set_times(struct parser *parser)
{
    struct draft *const draft = parser->draft;

    if (draft->interval_count == 1)
        draft_set_end(draft, 0, parser->command_s);
    if (parser->time_count < 2 || parser->time_count != draft->interval_count)
        return;
    draft->start_unix_s = 2 * parser->times_s[0] - parser->times_s[1];
    for (size_t i = 0; i < parser->time_count; i++)
        draft_set_end(draft, i, round((parser->times_s[i] - draft->start_unix_s) * 1e6) / 1e6);
}

static void finish_run(struct parser *parser)
{
    struct draft *const draft = parser->draft;

    if (!draft)
        return;
    set_times(parser);
    if (draft->total && draft->place_count == 1) {
        draft->total->name = "all";
        draft->total = NULL;
        draft->finest = BY_ALL;
    }
    /* Then a column such as Package or Node is hidden, and the ids do not say what belongs where.
     */
    if (turbostat_do_cores_recur(draft)) {
        draft->knows_fold[BY_CORE] = false;
        draft->knows_fold[BY_SOCKET] = parser->has[ROLE_PACKAGE];
    }
    for (size_t i = 0; i < draft->groups->event_count; i++)
        draft->groups->events[i]->domain = turbostat_domain_of(draft, draft->groups->events[i]);
    if (parser->has[ROLE_CPU]) {
        draft_add_evidence(draft, "Busy [%]", "first({Busy%},{%Busy})");
        draft_add_evidence(draft, "Clock [MHz]", "Bzy_MHz");
        draft_add_evidence(draft, "Nominal clock [MHz]", "TSC_MHz");
    }
    *parser = (struct parser){.import = parser->import, .next_command_s = parser->next_command_s};
    draft_finish(draft);
}

static bool is_same_heading(const struct parser *parser, struct fields titles)
{
    for (size_t i = 0; i < titles.count && titles.count == parser->column_count; i++)
        if (strcmp(titles.at[i], parser->columns[i].title) != 0)
            return false;
    return titles.count == parser->column_count;
}

static bool read_heading(struct parser *parser, struct fields titles, int separator)
{
    if (parser->draft && parser->command_s == 0 && parser->next_command_s == 0 &&
        is_same_heading(parser, titles) &&
        (!parser->import->label || strcmp(parser->import->label, parser->draft->label) == 0)) {
        parser->rows_under_heading = 0;
        return true;
    }
    finish_run(parser);

    struct draft *const draft = parser->draft = draft_new(parser->import, "");

    parser->command_s = parser->next_command_s;
    parser->next_command_s = 0;
    parser->separator = separator;
    parser->column_count = titles.count;
    parser->columns = ARENA_NEW(&draft->arena, struct column, titles.count);
    for (size_t i = 0; i < titles.count; i++) {
        parser->columns[i] = (struct column){arena_strdup(&draft->arena, titles.at[i]),
                                             turbostat_role_of(titles.at[i])};
        parser->has[parser->columns[i].role] = true;
        parser->id_count += parser->columns[i].role >= ROLE_PACKAGE;
    }
    draft->scope = SCOPE_SYSTEM;
    draft->mode = MODE_ALL;
    return draft_use_group(draft, "TURBOSTAT");
}

/* How long a command took: "1.03 sec", above the table or, in old versions, below it. */
static bool read_duration(struct parser *parser)
{
    const char *const line = parser->import->line;
    char *unit;
    const double seconds = strtod(line, &unit);

    if (strcmp(unit, " sec") != 0 || !(seconds > 0) || !strchr(line, '.'))
        return false;
    if (parser->draft && parser->draft->interval_count == 1 && parser->command_s == 0)
        parser->command_s = seconds;
    else
        parser->next_command_s = seconds;
    return true;
}

/* Rows of CPUs come in several under each heading, and later ones lack the package's columns. */
static bool foresees_cpus(const struct parser *parser, const char *heading)
{
    const struct import *const import = parser->import;
    struct arena arena = {0};
    char *rest = arena_strndup(&arena, import->next, LOOK_AHEAD_BYTES);
    size_t rows = 0;
    bool found = false, ended = false;

    for (char *line; !ended && (line = strsep(&rest, "\r\n")) && rest;) {
        const bool is_row = *(line = text_trim(line)) >= '0' && *line <= '9';

        ended = strcmp(line, heading) == 0;
        rows += is_row;
        found |= ended ? rows > 1
                       : is_row && rows > 1 &&
                             import_split(parser->import, line, parser->separator).count <
                                 parser->column_count;
    }
    arena_free(&arena);
    return found;
}

static bool read_line(struct parser *parser, struct arena *scratch)
{
    struct import *const import = parser->import;
    const int separator = separator_of(import->line);

    if (text_starts_with(import->line, "turbostat v")) {
        finish_run(parser);
        return true;
    }
    if (!*import->line || read_duration(parser))
        return true;

    const struct fields titles =
        import_split(import, arena_strdup(scratch, import->line), separator);

    if (turbostat_is_heading(titles)) {
        if (!read_heading(parser, titles, separator))
            return false;
        if (!parser->id_count && !parser->draft->interval_count)
            parser->rows_lack_cpus = foresees_cpus(parser, import->line);
        return true;
    }
    return !parser->draft ||
           turbostat_read_row(parser, import_split(import, import->line, parser->separator));
}

static bool read_tables(struct import *import)
{
    struct parser parser = {.import = import};
    bool read = true;

    while (read && import_next_line(import)) {
        struct arena scratch = {0};

        read = read_line(&parser, &scratch);
        arena_free(&scratch);
    }
    if (read)
        finish_run(&parser);
    draft_free(parser.draft);
    return read;
}

IMPORT_FORMAT(turbostat_format, "turbostat", has_heading, read_tables);
