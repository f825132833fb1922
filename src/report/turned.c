#include "turned.h"

#include <math.h>
#include <string.h>

#include "footnotes.h"
#include "heading.h"
#include "percore/base/text.h"
#include "percore/bind/by_key.h"
#include "percore/metric/key_shares.h"
#include "style.h"

enum {
    LONGEST_CPU_LIST = 12, /* in characters; a longer one is given as a number of CPUs */
};

static const char *const column_titles[BY_COUNT] = {
    [BY_CPU] = "CPU",           [BY_CORE] = "Core",     [BY_CACHE] = "Cache",
    [BY_NODE] = "Node",         [BY_SOCKET] = "Socket", [BY_TYPE] = "Type",
    [BY_ALL] = "CPUs",          [BY_THREAD] = "Thread", [BY_PROCESS] = "Process",
    [BY_COMMAND] = "Command",   [BY_CGROUP] = "Cgroup", [BY_IRQ] = "Source",
    [BY_FUNCTION] = "Function", [BY_REGION] = "Region", [BY_RANK] = "Rank",
    [BY_HOST] = "Host",
};

/* The table is turned: its rows, which are called fields here, become the grid's columns. */
struct turning {
    struct grid grid;
    const struct page *page;
    const struct table *table;
    enum turned_form form;
    const struct row **fields;
    size_t field_count;
    struct cpuset counted_cpus; /* Each of these has a column with its interrupts. */
    struct key_shares shares;   /* only by function */
    const char *only_totals;    /* lists the rows that no key has a value in; or NULL */
};

/* A group's events would take several screens, so they show only if they are named or alone.
 * Those of another tool's log were named to that tool. */
static bool shows_events(const struct table *table)
{
    return table->by != BY_IRQ &&
           (table->group->group->custom || (table->schema->origin && !by_is_key(table->by)) ||
            table->row_count[ROW_METRIC] == table_leading_metrics(table) ||
            (table->keys && table->keys->sort_kind == ROW_EVENT));
}

static const char *describe_total(const struct turning *turning, const struct row *row)
{
    struct arena *const arena = turning->grid.arena;

    if (turning->form == TURNED_INTERVAL)
        return row->name;
    return arena_printf(arena, "%s%s %s", row->name, footnote_marks(turning->table, row),
                        turning->page->style->format_number(arena, row->stats[STAT_TOTAL].value));
}

/* Whether no key has a share in a row. In a timeline, one may just have too few counts for now. */
static bool belongs_to_nobody(const struct turning *turning, const struct row *row)
{
    const struct table *const table = turning->table;

    for (size_t i = 0; turning->form == TURNED_INTERVAL && i < table->column_count; i++)
        if (absence_may_end(row->cells[i].absence))
            return false;
    return by_is_key(table->by) && has_only_total(table, row);
}

static void add_fields(struct turning *turning, enum row_kind kind, size_t first, size_t end)
{
    struct arena *const arena = turning->grid.arena;

    for (size_t i = first; i < end; i++) {
        const struct row *const row = &turning->table->rows[kind][i];

        if (belongs_to_nobody(turning, row))
            turning->only_totals =
                text_join(arena, turning->only_totals, ", ", describe_total(turning, row));
        else if (row_has_value(row) || (turning->form == TURNED_INTERVAL &&
                                        absence_may_end(row->stats[STAT_TOTAL].absence)))
            *ARENA_PUSH(arena, turning->fields, turning->field_count) = row;
    }
}

/* These are the titles between that of the names and those of the fields. */
static struct name_list leading_titles(const struct turning *turning)
{
    const enum by by = turning->table->by;
    static const char *of_tasks[] = {"CPUs"}, *of_functions[] = {"File", "Share [%]", "+-"};

    if (by == BY_FUNCTION)
        return (struct name_list){of_functions, COUNT_OF(of_functions)};
    /* In a timeline, the time takes the room of a key's CPUs. */
    if (by == BY_IRQ || !by_is_key(by) || turning->form == TURNED_INTERVAL)
        return (struct name_list){0};
    return (struct name_list){of_tasks, COUNT_OF(of_tasks)};
}

static void add_titles(struct turning *turning)
{
    struct grid *const grid = &turning->grid;
    const struct name_list leading = leading_titles(turning);

    grid_add_row(grid, "");
    grid_add_text(grid, column_titles[turning->table->by]);
    for (size_t i = 0; i < leading.count; i++)
        grid_add_text(grid, leading.names[i]);
    for (size_t i = 0; i < turning->field_count; i++) {
        const char *const marks =
            turning->page->style->marks_cells
                ? is_machine_wide(turning->table, turning->fields[i]) ? "*" : ""
                : footnote_marks(turning->table, turning->fields[i]);

        grid_add_text(grid, arena_printf(grid->arena, "%s%s%s",
                                         row_name_with_unit(grid->arena, turning->fields[i]),
                                         *marks ? " " : "", marks));
    }
    CPUSET_EACH(cpu, &turning->counted_cpus)
        grid_add_text(grid, arena_printf(grid->arena, "CPU %u", cpu));
}

static const char *describe_cpus(struct arena *arena, const struct cpu_list *list)
{
    const struct cpuset cpus = cpuset_from_list(list);
    const char *const text = list->count ? cpuset_format(arena, &cpus) : "-";

    return strlen(text) <= LONGEST_CPU_LIST ? text : arena_printf(arena, "%zu CPUs", list->count);
}

/* Adds the interrupts that some columns have on each CPU. */
static void add_counts_by_cpu(struct turning *turning, const struct column *columns, size_t count)
{
    double *const sums =
        ARENA_NEW(turning->grid.arena, double, turning->table->schema->machine->cpu_limit);

    for (const struct column *column = columns; column < columns + count; column++)
        for (size_t i = 0; i < column->cpus.count; i++)
            sums[column->cpus.cpus[i]] += (double)column->cpu_amounts[i];
    CPUSET_EACH(cpu, &turning->counted_cpus)
        grid_add_measured(&turning->grid, &(struct cell){.value = sums[cpu], .coverage = 1}, NULL);
}

static void add_percent(struct grid *grid, double percent)
{
    grid_add_number_text(grid, isnan(percent) ? NULL : arena_printf(grid->arena, "%.1f", percent));
}

/* The only column of CPUs has the same CPUs as the Total, so it can stand for that. */
static bool is_own_total(const struct table *table)
{
    return table->column_count == 1 && !by_is_key(table->by);
}

static void add_column(struct turning *turning, size_t index)
{
    const struct column *const column = &turning->table->columns[index];
    struct grid *const grid = &turning->grid;

    grid_add_row(grid, "");
    grid->rows[grid->row_count - 1].is_aside = column_is_remainder(column);
    grid_add_text(grid, heading_column(turning->page, index, ""));
    if (turning->table->by == BY_FUNCTION) {
        grid_add_text(grid, column->key->function ? function_file_name(column->key->function) : "");
        add_percent(grid, turning->shares.of_column[index].percent);
        add_percent(grid, turning->shares.of_column[index].margin);
    } else if (leading_titles(turning).count) {
        grid_add_text(grid, describe_cpus(grid->arena, &column->cpus));
    }
    for (size_t i = 0; i < turning->field_count; i++) {
        const struct row *const row = turning->fields[i];
        const bool takes_total =
            is_own_total(turning->table) && has_only_total(turning->table, row);

        grid_add_measured(grid, takes_total ? &row->stats[STAT_TOTAL] : &row->cells[index],
                          row->label.unit);
    }
    if (cpuset_count(&turning->counted_cpus))
        add_counts_by_cpu(turning, column, 1);
}

static void start_stat_line(struct turning *turning, const char *title)
{
    grid_add_row(&turning->grid, "");
    turning->grid.rows[turning->grid.row_count - 1].is_aside = true;
    grid_add_text(&turning->grid, title);
    grid_last_cell(&turning->grid)->tone = TONE_TITLE;
    for (size_t i = 0; i < leading_titles(turning).count; i++)
        grid_add_text(&turning->grid, "");
}

static void end_stat_line(struct grid *grid)
{
    while (grid->rows[grid->row_count - 1].filled < grid->column_count)
        grid_add_text(grid, "");
}

static void add_stat(struct turning *turning, enum stat_kind stat)
{
    struct grid *const grid = &turning->grid;

    start_stat_line(turning, stat_titles[stat]);
    grid->rows[grid->row_count - 1].starts_part = stat == STAT_TOTAL;
    for (size_t i = 0; i < turning->field_count; i++)
        grid_add_measured(grid, &turning->fields[i]->stats[stat], turning->fields[i]->label.unit);
    if (stat == STAT_TOTAL && cpuset_count(&turning->counted_cpus))
        add_counts_by_cpu(turning, turning->table->columns, turning->table->column_count);
    end_stat_line(grid);
}

static bool has_spreads(const struct turning *turning)
{
    for (size_t i = 0; i < turning->field_count; i++)
        if (format_spread(turning->grid.arena, &turning->fields[i]->stats[STAT_TOTAL]))
            return true;
    return false;
}

static void add_spreads(struct turning *turning)
{
    start_stat_line(turning, "Spread [%]");
    for (size_t i = 0; i < turning->field_count; i++)
        grid_add_number_text(&turning->grid, format_spread(turning->grid.arena,
                                                           &turning->fields[i]->stats[STAT_TOTAL]));
}

static size_t count_stats(const struct turning *turning)
{
    if (is_own_total(turning->table))
        return 0;
    if (turning->form == TURNED_WHOLE)
        return STAT_COUNT;
    return by_is_key(turning->table->by) ? 0 : STAT_TOTAL + 1;
}

static bool needs_total(const struct turning *turning)
{
    for (size_t i = 0; i < turning->field_count; i++)
        if (has_only_total(turning->table, turning->fields[i]))
            return true;
    return false;
}

static struct name_list list_notes(const struct turning *turning)
{
    const struct table *const table = turning->table;
    struct arena *const arena = turning->grid.arena;
    struct name_list notes = {0};

    if (table->by == BY_FUNCTION)
        footnote_add(arena, &notes, "Share",
                     arena_printf(arena, "of %s, without idle; +- gives its 95 %% interval",
                                  turning->shares.row->name));
    if (table->by == BY_REGION && !table->region && turning->form == TURNED_WHOLE)
        footnote_add(arena, &notes, "Total", "the whole command, since regions may overlap");
    footnote_add(arena, &notes,
                 turning->form == TURNED_WHOLE ? "Only in Total"
                                               : "Left out, as nobody has a share",
                 turning->only_totals);
    return notes;
}

struct turned_table turned_build(const struct page *page, enum turned_form form)
{
    const struct table *const table = page->table;
    struct turning turning = {
        {page->arena, .label_count = 1, .is_list = true}, page, table, .form = form};
    const size_t leading_count = 1 + leading_titles(&turning).count;

    turning.grid.has_task_names = table->by >= BY_THREAD && table->by <= BY_COMMAND;
    add_fields(&turning, ROW_METRIC, 0, table_leading_metrics(table));

    const size_t common_count = leading_count + turning.field_count;

    if (shows_events(table))
        add_fields(&turning, ROW_EVENT, 0, table->row_count[ROW_EVENT]);
    add_fields(&turning, ROW_METRIC, table_leading_metrics(table), table->row_count[ROW_METRIC]);
    if (table->by == BY_IRQ && table->run_count <= 1)
        turning.counted_cpus = cpuset_from_list(&table->cpus);
    if (table->by == BY_FUNCTION)
        turning.shares = table_key_shares(page->arena, table);
    turning.grid.column_count =
        leading_count + turning.field_count + cpuset_count(&turning.counted_cpus);
    add_titles(&turning);
    for (size_t i = 0; i < table->column_count; i++)
        add_column(&turning, i);
    for (enum stat_kind stat = 0; stat < count_stats(&turning); stat++)
        add_stat(&turning, stat);
    if (table->run_count > 1 && has_spreads(&turning))
        add_spreads(&turning);
    return (struct turned_table){turning.grid, common_count, list_notes(&turning),
                                 shows_events(table), needs_total(&turning)};
}
