#include "rows.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"

struct turbostat_row {
    const struct turbostat_heading *heading;
    struct fields cells;
    size_t omitted; /* Before 2014, the summary had blanks for its ids, so it lacks those cells. */
    unsigned ids[ROLE_COUNT];
    bool is_summary;
    size_t position; /* in a table without ids: 0 for the summary, then 1 and so on */
    double time_s;
};

static const char *cell_of(const struct turbostat_row *row, const struct turbostat_column *column)
{
    const size_t index = (size_t)(column - row->heading->columns) - row->omitted;

    if (row->omitted && column->role >= ROLE_PACKAGE)
        return "-";
    return index < row->cells.count ? row->cells.at[index] : "";
}

/* Stars stand for a counter that may have wrapped, and "(neg)" for one that ran backwards. */
static bool is_placeholder(const char *text)
{
    return *text == '*' || strcmp(text, "(neg)") == 0;
}

static bool is_cell(const char *text)
{
    return text_starts_with(text, "0x") || is_placeholder(text) ||
           number_read(text, MARK_POINT).status != NUMBER_MALFORMED;
}

/* After a single number a remark must start with '<' or '#', as a program may print "3 items". */
static bool is_remark(const char *text, size_t cells_before)
{
    return cells_before && *text && !is_cell(text) && !isdigit((unsigned char)*text) &&
           (cells_before > 1 || strchr("<#", *text));
}

struct fields turbostat_split_row(const struct turbostat_heading *heading, struct import *import)
{
    struct fields cells = import_split(import, import->line, heading->separator);
    size_t count = 0;

    while (count < cells.count && is_cell(cells.at[count]))
        count++;
    if (count == cells.count)
        return cells;

    char *const odd = cells.at[count], *const gap = odd + strcspn(odd, " ");

    if (is_remark(odd, count) &&
        (count >= heading->count || (strchr("<#", *odd) && !strpbrk(odd, DIGITS))))
        cells.count = count;
    else if (count + 1 == cells.count && is_remark(gap + strspn(gap, " "), count + 1))
        *gap = '\0';
    return cells;
}

bool turbostat_is_row_without_ids(const struct turbostat_heading *heading, struct fields cells,
                                  bool is_first)
{
    return cells.count && cells.count <= heading->count && is_cell(cells.at[0]) &&
           is_cell(cells.at[cells.count - 1]) && (!is_first || cells.count == heading->count) &&
           (cells.count > 1 || isdigit((unsigned char)*cells.at[0]));
}

/* Reads the ids and the time of a row. Returns false if the cells are no row. */
static bool locate(const struct turbostat_run *run, struct turbostat_row *row)
{
    const struct turbostat_heading *const heading = row->heading;
    const struct fields cells = row->cells;
    const bool is_first = !run->rows_under_heading;
    size_t ids_seen = 0, dashes = 0;

    if (cells.count < MIN(heading->id_count + 1, heading->count) || !is_cell(cells.at[0]))
        return false;
    if (is_first && heading->separator == ' ' && heading->columns->role >= ROLE_PACKAGE &&
        *cells.at[0] != '-' && cells.count + heading->id_count == heading->count)
        row->omitted = heading->id_count;
    for (size_t i = 0; i < heading->count; i++) {
        const enum turbostat_role role = heading->columns[i].role;
        const char *const cell = cell_of(row, &heading->columns[i]);

        if (role == ROLE_TIME && number_read_plain(cell).status == NUMBER_OK)
            row->time_s = number_read_plain(cell).value;
        if (role >= ROLE_PACKAGE) {
            ids_seen += number_read_id(cell, &row->ids[role]) || strcmp(cell, "-1") == 0;
            dashes += !*cell || strcmp(cell, "-") == 0;
        }
    }
    if (!heading->id_count) {
        row->position = run->rows_under_heading % run->rows_of_interval;
        row->is_summary = !row->position;
        return turbostat_is_row_without_ids(heading, cells, is_first);
    }
    row->is_summary = dashes == heading->id_count;
    return ids_seen + dashes == heading->id_count;
}

/* Returns the builder's column for a row: its CPU, or else its core, socket or position. */
static struct import_column *find_cpu(struct run_builder *builder, const struct turbostat_row *row)
{
    const bool *const has = row->heading->has;
    char name[64];

    if (row->is_summary)
        return run_builder_total(builder);
    if (row->position) {
        snprintf(name, sizeof(name), "row%zu", row->position);
        return run_builder_column(builder, name);
    }
    builder->finest = has[ROLE_CPU] ? BY_CPU : has[ROLE_CORE] ? BY_CORE : BY_SOCKET;
    builder->supports_by[BY_CORE] = has[ROLE_CORE];
    /* On a machine with one package, turbostat leaves out the Package column. */
    builder->supports_by[BY_SOCKET] = has[ROLE_PACKAGE] || has[ROLE_CORE];
    snprintf(name, sizeof(name), has[ROLE_CORE] ? "socket%u-core%u" : "socket%u",
             row->ids[ROLE_PACKAGE], row->ids[ROLE_CORE]);

    struct import_column *const cpu = has[ROLE_CPU] ? run_builder_cpu(builder, row->ids[ROLE_CPU])
                                                    : run_builder_column(builder, name);

    cpu->socket = row->ids[ROLE_PACKAGE];
    cpu->die = row->ids[ROLE_DIE];
    cpu->core = row->ids[ROLE_CORE];
    return cpu;
}

/* If turbostat was started twice on one log, no row covers the time between the starts. */
static void start_interval(struct turbostat_run *run, double time_s)
{
    const double step_s = run->time_count ? time_s - run->times_s[run->time_count - 1] : 0;

    run_builder_add_interval(run->builder, 0);
    if (time_s <= 0)
        return;
    if (run->longest_step_s > 0 && run->longest_step_s < IMPORT_LONGEST_S &&
        step_s > IMPORT_SUSPECT_GROWTH * run->longest_step_s) {
        import_note(run->import,
                    "%g s have passed since the interval before, so this one is taken to be of "
                    "another start, and to last %g s",
                    step_s, run->longest_step_s);
        run->builder->watched_ns = import_ns(run->longest_step_s);
    } else {
        run->longest_step_s = fmax(run->longest_step_s, step_s);
    }
    *HEAP_PUSH(run->times_s, run->time_count) = time_s;
}

static void add_cell(struct run_builder *builder, const struct turbostat_row *row,
                     const struct turbostat_column *column, const struct import_column *cpu)
{
    struct import *const import = builder->import;
    const char *const title = column->title, *const cell = cell_of(row, column);

    if (text_starts_with(cell, "0x"))
        import_note(import, "%.80s is a register and no quantity, so it is left out", title);
    if (!*cell || text_starts_with(cell, "0x"))
        return;
    /* turbostat never prints three decimals, so a spreadsheet may have grouped the digits. */
    if (number_read(cell, MARK_UNKNOWN).status == NUMBER_AMBIGUOUS)
        import_refuse_number(import, cell, NUMBER_AMBIGUOUS);

    const struct parsed_number number = import_number(import, is_placeholder(cell) ? "" : cell);
    const double weight =
        column->denominator ? number_read_plain(cell_of(row, column->denominator)).value : NAN;
    struct import_event *const event = run_builder_event(builder, EVENT_IMPORTED, title, "");

    if (run_builder_sample(builder, event, cpu) && !row->heading->has[ROLE_CPU])
        import_fail(import,
                    "%s has a value for each CPU, but no column tells which; add CPU to --show",
                    title);
    event->level = !column->is_amount;
    event->unit = column->is_ratio && !column->denominator ? IMPORTED_RATIO_UNIT : "";
    run_builder_put(builder, event, cpu, number)->weight = isnan(weight) ? 1 : weight;
}

void turbostat_read_row(struct turbostat_run *run)
{
    struct import *const import = run->import;
    struct run_builder *const builder = run->builder;
    const struct turbostat_heading *const heading = &run->heading;
    struct turbostat_row row = {heading, .cells = turbostat_split_row(heading, import)};

    if (!locate(run, &row)) {
        if (import_is_row_of_numbers(row.cells))
            import_note(import, "this row does not fit its heading, and is left out");
        return;
    }
    if (!heading->id_count && run->rows_under_heading == 1 && builder->interval_count == 1)
        import_note(import, "no column tells the CPUs, so %s",
                    row.position ? "the rows after each summary are numbered"
                                 : "each row is read as the summary of an interval");
    if (row.cells.count + row.omitted > heading->count)
        import_fail(import, "the row has %zu cells, but its heading has %zu", row.cells.count,
                    heading->count);

    const struct import_column *const cpu = find_cpu(builder, &row);

    while (run->cpu_count <= cpu->index)
        *ARENA_PUSH(&builder->arena, run->last_interval_of, run->cpu_count) = 0;
    if (!run->rows_under_heading++ || row.is_summary ||
        (heading->has[ROLE_CPU] && run->last_interval_of[cpu->index] == builder->interval_count))
        start_interval(run, row.time_s);
    run->last_interval_of[cpu->index] = builder->interval_count;
    for (size_t i = 0; i < heading->count && !import->has_failed; i++)
        if (heading->columns[i].role == ROLE_VALUE)
            add_cell(builder, &row, &heading->columns[i], cpu);
}
