/* The rows of turbostat: where each belongs, and its values. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"
#include "rows.h"

/* Where a row belongs. */
struct position {
    unsigned ids[ROLE_COUNT];
    bool is_summary;
    size_t row;     /* without ids: from 1 on, after the summary */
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

/* Stars stand for a counter that may have wrapped, and "(neg)" for one that ran backwards. */
static bool is_void(const char *text)
{
    return *text == '*' || strcmp(text, "(neg)") == 0;
}

static bool is_cell(const char *text)
{
    return text_starts_with(text, "0x") || is_void(text) ||
           number_read(text, MARK_POINT, &(struct parsed_number){0}) != NUMBER_MALFORMED;
}

/* A remark after a lone number must look like one, as a program may print "3 items". */
static bool is_remark(const char *text, size_t cells_before)
{
    return cells_before && *text && !is_cell(text) && !isdigit((unsigned char)*text) &&
           (cells_before > 1 || strchr("<#", *text));
}

struct fields turbostat_split_row(const struct parser *parser, struct import *import)
{
    struct fields cells = import_split(import, import->line, parser->separator);
    size_t count = 0;

    while (count < cells.count && is_cell(cells.at[count]))
        count++;
    if (count == cells.count)
        return cells;

    char *const odd = cells.at[count], *const gap = odd + strcspn(odd, " ");

    if (is_remark(odd, count) &&
        (count >= parser->column_count || (strchr("<#", *odd) && !strpbrk(odd, "0123456789")))) {
        cells.count = count;
    } else if (count + 1 == cells.count && is_remark(gap + strspn(gap, " "), count + 1)) {
        *gap = '\0';
    }
    return cells;
}

bool turbostat_is_nameless_row(const struct parser *parser, struct fields cells, bool is_first)
{
    return cells.count && cells.count <= parser->column_count && is_cell(cells.at[0]) &&
           is_cell(cells.at[cells.count - 1]) &&
           (!is_first || cells.count == parser->column_count) &&
           (cells.count > 1 || isdigit((unsigned char)*cells.at[0]));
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
        struct parsed_number time;

        if (role == ROLE_TIME && number_read_plain(cell, &time) == NUMBER_OK)
            position->time_s = time.value;
        if (role >= ROLE_PACKAGE) {
            ids_seen += number_read_id(cell, &position->ids[role]) || strcmp(cell, "-1") == 0;
            dashes += !*cell || strcmp(cell, "-") == 0;
        }
    }
    if (!parser->id_count) {
        position->row = parser->rows_under_heading % parser->rows_of_interval;
        position->is_summary = !position->row;
        return turbostat_is_nameless_row(parser, cells, is_first);
    }
    position->is_summary = dashes == parser->id_count;
    return ids_seen + dashes == parser->id_count;
}

static struct import_column *find_place(struct parser *parser, const struct position *position)
{
    struct run_builder *const draft = parser->draft;
    const unsigned *const ids = position->ids;
    struct import_column *place;
    char name[64];

    if (position->is_summary)
        return run_builder_total(draft);
    if (position->row) {
        snprintf(name, sizeof(name), "row%zu", position->row);
        return run_builder_column(draft, name);
    }
    draft->finest = parser->has[ROLE_CPU] ? BY_CPU : parser->has[ROLE_CORE] ? BY_CORE : BY_SOCKET;
    draft->supports_by[BY_CORE] = parser->has[ROLE_CORE];
    /* On a machine of one package it has no such column. */
    draft->supports_by[BY_SOCKET] = parser->has[ROLE_PACKAGE] || parser->has[ROLE_CORE];
    snprintf(name, sizeof(name), parser->has[ROLE_CORE] ? "socket%u-core%u" : "socket%u",
             ids[ROLE_PACKAGE], ids[ROLE_CORE]);
    place = parser->has[ROLE_CPU] ? run_builder_cpu(draft, ids[ROLE_CPU])
                                  : run_builder_column(draft, name);
    if (!place)
        return NULL;
    place->socket = ids[ROLE_PACKAGE];
    place->die = ids[ROLE_DIE];
    place->core = ids[ROLE_CORE];
    return place;
}

/* Between two starts that wrote to one log lies a time that no row covers. */
static void start_interval(struct parser *parser, double time_s)
{
    run_builder_add_interval(parser->draft, 0);
    if (time_s <= 0)
        return;

    const double step_s = parser->time_count ? time_s - parser->times_s[parser->time_count - 1] : 0;

    if (parser->step_s > 0 && parser->step_s < IMPORT_LONGEST_S &&
        step_s > IMPORT_SUSPECT_GROWTH * parser->step_s) {
        import_note(parser->import,
                    "%g s have passed since the interval before, so this one is taken to be of "
                    "another start, and to last %g s",
                    step_s, parser->step_s);
        parser->draft->watched_ns = (uint64_t)llround(parser->step_s * NS_PER_S);
    } else {
        parser->step_s = fmax(parser->step_s, step_s);
    }
    *HEAP_PUSH(parser->times_s, parser->time_count) = time_s;
}

static bool add_cell(struct parser *parser, const struct column *column, const char *cell,
                     const char *denominator, const struct import_column *place)
{
    const char *const title = column->title;
    struct parsed_number figure = {.value = NAN};

    if (text_starts_with(cell, "0x"))
        import_note(parser->import, "%.80s is a register and no quantity, so it is left out",
                    title);
    if (!*cell || text_starts_with(cell, "0x"))
        return true;
    /* turbostat prints no three decimals, so a spreadsheet may have grouped the digits. */
    if (number_read(cell, MARK_UNKNOWN, &(struct parsed_number){0}) == NUMBER_AMBIGUOUS)
        return import_fail_figure(parser->import, cell, NUMBER_AMBIGUOUS);
    if (!is_void(cell) && !import_figure(parser->import, cell, &figure))
        return false;

    struct import_event *const event = run_builder_event(parser->draft, EVENT_IMPORTED, title, "");

    if (!event)
        return false;
    if (run_builder_sample(parser->draft, event, place) && !parser->has[ROLE_CPU])
        return import_fail(
            parser->import,
            "%s has a value for each CPU, but no column tells which; add CPU to --show", title);
    event->level = !turbostat_is_amount(title);
    event->unit = column->is_ratio && !column->denominator ? IMPORTED_RATIO_UNIT : "";

    struct import_sample *const sample = run_builder_put(parser->draft, event, place, figure);

    if (sample && number_read_plain(denominator, &figure) == NUMBER_OK)
        sample->weight = figure.value;
    return sample;
}

bool turbostat_read_row(struct parser *parser, struct fields cells)
{
    struct run_builder *const draft = parser->draft;
    struct position position = {0};

    if (!locate(parser, cells, &position)) {
        if (import_is_row_of_numbers(cells))
            import_note(parser->import, "this row does not fit its heading, and is left out");
        return true;
    }
    if (!parser->id_count && parser->rows_under_heading == 1 && draft->interval_count == 1)
        import_note(parser->import, "no column tells the CPUs, so %s",
                    position.row ? "the rows after each summary are numbered"
                                 : "each row is read as the summary of an interval");
    if (cells.count + position.omitted > parser->column_count)
        return import_fail(parser->import, "the row has %zu cells, but its heading has %zu",
                           cells.count, parser->column_count);

    struct import_column *const place = find_place(parser, &position);

    if (!place)
        return false;
    while (parser->place_count <= place->index)
        *ARENA_PUSH(&draft->arena, parser->last_interval_of, parser->place_count) = 0;
    if (!parser->rows_under_heading++ || position.is_summary ||
        (parser->has[ROLE_CPU] && parser->last_interval_of[place->index] == draft->interval_count))
        start_interval(parser, position.time_s);
    parser->last_interval_of[place->index] = draft->interval_count;
    for (size_t i = 0; i < parser->column_count; i++) {
        const struct column *const column = &parser->columns[i];
        const char *const denominator =
            column->denominator
                ? cell_of(parser, cells, &position, (size_t)(column->denominator - parser->columns))
                : "";

        if (column->role == ROLE_VALUE &&
            !add_cell(parser, column, cell_of(parser, cells, &position, i), denominator, place))
            return false;
    }
    return true;
}
