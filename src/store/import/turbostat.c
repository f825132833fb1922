/* turbostat. Each column is a metric that it gives, and its summary row holds their Totals. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "turbostat.h"

#define LOOK_AHEAD_BYTES ((size_t)1 << 16)

struct column {
    const char *title;
    enum role role;
};

struct parser {
    struct import *import;
    struct draft *draft; /* NULL before a run's heading */
    struct column *columns;
    size_t column_count, id_count;
    bool has[ROLE_COUNT];
    int separator;

    size_t rows_under_heading;
    size_t *last_interval_of; /* by place, counted from 1 */
    size_t place_count;
    double *times_s; /* of the day, at the end of each interval */
    size_t time_count;
    double command_s, next_command_s; /* how long the command took; or 0 */
    bool rows_lack_cpus;              /* so only the first under each heading can be read */
    bool has_noted;
};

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

static bool finish_run(struct parser *parser)
{
    struct draft *const draft = parser->draft;

    if (!draft)
        return true;
    set_times(parser);
    if (draft->total && draft->place_count == 1) {
        draft->total->name = "all";
        draft->total = NULL;
        draft->finest = BY_ALL;
    }
    for (size_t i = 0; i < draft->groups->event_count; i++)
        draft->groups->events[i]->domain = turbostat_domain_of(draft, draft->groups->events[i]);
    if (parser->has[ROLE_CPU]) {
        draft_add_evidence(draft, "Busy [%]", "first({Busy%},{%Busy})");
        draft_add_evidence(draft, "Clock [MHz]", "Bzy_MHz");
        draft_add_evidence(draft, "Nominal clock [MHz]", "TSC_MHz");
    }
    *parser = (struct parser){.import = parser->import, .next_command_s = parser->next_command_s};
    return draft_finish(draft);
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
    if (!finish_run(parser))
        return false;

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

/* Where a row belongs. */
struct position {
    unsigned ids[ROLE_COUNT];
    bool is_summary;
    size_t omitted; /* before 2014, the summary had blanks for its ids */
    double time_s;
};

static const char *cell_of(const struct parser *parser, struct fields cells,
                           const struct position *position, size_t column)
{
    if (position->omitted && parser->columns[column].role >= ROLE_PACKAGE)
        return "-";
    return column - position->omitted < cells.count ? cells.at[column - position->omitted] : "";
}

static bool is_cell(const char *text)
{
    return text_starts_with(text, "0x") || *text == '*' ||
           figure_read(text, MARK_POINT, &(struct figure){0}) != FIGURE_MALFORMED;
}

/* False if the line is no row. */
static bool locate(const struct parser *parser, struct fields cells, struct position *position)
{
    const bool is_first = !parser->rows_under_heading;
    size_t ids_seen = 0, dashes = 0;

    if (cells.count < MIN(parser->id_count + 1, parser->column_count) || !is_cell(cells.at[0]))
        return false;
    if (is_first && parser->separator == ' ' && parser->columns->role >= ROLE_PACKAGE &&
        *cells.at[0] != '-' && cells.count + parser->id_count == parser->column_count)
        position->omitted = parser->id_count;
    for (size_t i = 0; i < parser->column_count; i++) {
        const enum role role = parser->columns[i].role;
        const char *const cell = cell_of(parser, cells, position, i);
        struct figure time;

        if (role == ROLE_TIME && figure_read_plain(cell, &time) == FIGURE_OK)
            position->time_s = time.value;
        if (role >= ROLE_PACKAGE) {
            ids_seen += figure_read_id(cell, &position->ids[role]) || strcmp(cell, "-1") == 0;
            dashes += !*cell || strcmp(cell, "-") == 0;
        }
    }
    position->is_summary = dashes == parser->id_count;
    if (parser->id_count)
        return ids_seen + dashes == parser->id_count;
    return is_cell(cells.at[cells.count - 1]) && cells.count <= parser->column_count &&
           (!is_first || cells.count == parser->column_count);
}

static struct place *find_place(struct parser *parser, const struct position *position)
{
    struct draft *const draft = parser->draft;
    const unsigned *const ids = position->ids;
    struct place *place;
    char name[64];

    if (position->is_summary)
        return draft_total(draft);
    draft->finest = parser->has[ROLE_CPU] ? BY_CPU : parser->has[ROLE_CORE] ? BY_CORE : BY_SOCKET;
    draft->knows_fold[BY_CORE] = parser->has[ROLE_CORE];
    /* On a machine of one package it has no such column. */
    draft->knows_fold[BY_SOCKET] = parser->has[ROLE_PACKAGE] || parser->has[ROLE_CORE];
    snprintf(name, sizeof(name), parser->has[ROLE_CORE] ? "socket%u-core%u" : "socket%u",
             ids[ROLE_PACKAGE], ids[ROLE_CORE]);
    place = parser->has[ROLE_CPU] ? draft_cpu(draft, ids[ROLE_CPU]) : draft_place(draft, name);
    if (!place)
        return NULL;
    place->socket = ids[ROLE_PACKAGE];
    place->die = ids[ROLE_DIE];
    place->core = ids[ROLE_CORE];
    return place;
}

static void start_interval(struct parser *parser, double time_s)
{
    draft_add_interval(parser->draft, 0);
    if (time_s > 0)
        *ARENA_PUSH(&parser->draft->arena, parser->times_s, parser->time_count) = time_s;
}

static bool add_cell(struct parser *parser, const char *title, const char *cell,
                     const struct place *place)
{
    struct figure figure = {.value = NAN};

    /* Registers are no quantities, and stars stand for a counter that may have wrapped. */
    if (!*cell || text_starts_with(cell, "0x"))
        return true;
    if (*cell != '*' && !import_figure(parser->import, cell, &figure))
        return false;

    struct event *const event = draft_event(parser->draft, EVENT_GIVEN, title, "");

    if (!event)
        return false;
    if (draft_sample(parser->draft, event, place) && !parser->has[ROLE_CPU])
        return import_fail(
            parser->import,
            "%s has a value for each CPU, but no column tells which; add CPU to --show", title);
    event->level = !turbostat_is_amount(title);
    return draft_put(parser->draft, event, place, figure);
}

/* Without ids, the rows are those of --Summary, or else a summary and then nameless CPUs. */
static bool is_nameless_cpu(struct parser *parser)
{
    if (parser->id_count || !parser->rows_under_heading)
        return false;
    parser->rows_lack_cpus |= parser->command_s > 0;
    if (!parser->has_noted && parser->rows_lack_cpus)
        import_note(parser->import, "no column tells the CPUs, so only the summaries are read");
    else if (!parser->has_noted)
        import_note(parser->import,
                    "no column tells the CPUs, so each row is read as the summary of an interval");
    parser->has_noted = true;
    return parser->rows_lack_cpus;
}

static bool read_row(struct parser *parser, struct fields cells)
{
    struct draft *const draft = parser->draft;
    struct position position = {0};

    if (!locate(parser, cells, &position) || is_nameless_cpu(parser))
        return true;
    if (cells.count + position.omitted > parser->column_count)
        return import_fail(parser->import, "the row has %zu cells, but its heading has %zu",
                           cells.count, parser->column_count);

    struct place *const place = find_place(parser, &position);

    if (!place)
        return false;
    while (parser->place_count <= place->index)
        *ARENA_PUSH(&draft->arena, parser->last_interval_of, parser->place_count) = 0;
    if (!parser->rows_under_heading++ || position.is_summary ||
        (parser->has[ROLE_CPU] && parser->last_interval_of[place->index] == draft->interval_count))
        start_interval(parser, position.time_s);
    parser->last_interval_of[place->index] = draft->interval_count;
    for (size_t i = 0; i < parser->column_count; i++)
        if (parser->columns[i].role == ROLE_VALUE &&
            !add_cell(parser, parser->columns[i].title, cell_of(parser, cells, &position, i),
                      place))
            return false;
    return true;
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

    if (text_starts_with(import->line, "turbostat v"))
        return finish_run(parser);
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
           read_row(parser, import_split(import, import->line, parser->separator));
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
    read = read && finish_run(&parser);
    draft_free(parser.draft);
    return read;
}

IMPORT_FORMAT(turbostat_format, "turbostat", has_heading, read_tables);
