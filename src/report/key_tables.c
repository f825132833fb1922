#include "key_tables.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "footnotes.h"
#include "percore/base/text.h"
#include "percore/bind/by_key.h"
#include "percore/metric/key_shares.h"
#include "style.h"

enum {
    LONGEST_CPU_LIST = 12, /* in characters; a longer one is given as a number of CPUs */
};

static const char *const key_titles[BY_COUNT] = {
    [BY_THREAD] = "Thread", [BY_PROCESS] = "Process", [BY_COMMAND] = "Command",
    [BY_CGROUP] = "Cgroup", [BY_IRQ] = "Source",      [BY_FUNCTION] = "Function",
    [BY_REGION] = "Region", [BY_RANK] = "Rank",       [BY_HOST] = "Host",
};

/* The table is turned: its rows, which are called fields here, become the grid's columns. */
struct key_grid {
    struct grid grid;
    const struct table *table;
    const struct row **fields;
    size_t field_count;
    struct cpuset counted_cpus; /* Each of these has a column with its interrupts. */
    struct key_shares shares;   /* only by function */
    const char *only_totals;    /* lists the rows that no key has a value in; or NULL */
};

/* A group's events would take several screens, so they show only if they are named or alone. */
static bool shows_events(const struct table *table)
{
    return table->by != BY_IRQ && (table->group->group->custom ||
                                   table->row_count[ROW_METRIC] == table_leading_metrics(table) ||
                                   table->keys->sort_kind == ROW_EVENT);
}

static void add_fields(struct key_grid *keys, enum row_kind kind, size_t first, size_t end)
{
    struct arena *const arena = keys->grid.arena;

    for (size_t i = first; i < end; i++) {
        const struct row *const row = &keys->table->rows[kind][i];

        if (has_only_total(keys->table, row))
            keys->only_totals = text_join(
                arena, keys->only_totals, ", ",
                arena_printf(arena, "%s%s %s", row->name, footnote_marks(keys->table, row),
                             grid_format_number(arena, row->stats[STAT_TOTAL].value)));
        else if (row_has_value(row))
            *ARENA_PUSH(arena, keys->fields, keys->field_count) = row;
    }
}

/* These are the titles between that of the names and those of the fields. */
static struct name_list leading_titles(enum by by)
{
    static const char *of_tasks[] = {"CPUs"}, *of_functions[] = {"File", "Share [%]", "+-"};

    if (by == BY_FUNCTION)
        return (struct name_list){of_functions, COUNT_OF(of_functions)};
    return (struct name_list){of_tasks, by == BY_IRQ ? 0 : COUNT_OF(of_tasks)};
}

static void add_titles(struct key_grid *keys)
{
    struct grid *const grid = &keys->grid;
    const struct name_list leading = leading_titles(keys->table->by);

    grid_add_row(grid, "");
    grid_add_text(grid, key_titles[keys->table->by]);
    for (size_t i = 0; i < leading.count; i++)
        grid_add_text(grid, leading.names[i]);
    for (size_t i = 0; i < keys->field_count; i++) {
        const char *const marks = footnote_marks(keys->table, keys->fields[i]);

        grid_add_text(grid, arena_printf(grid->arena, "%s%s%s",
                                         row_name_with_unit(grid->arena, keys->fields[i]),
                                         *marks ? " " : "", marks));
    }
    CPUSET_EACH(cpu, &keys->counted_cpus)
        grid_add_text(grid, arena_printf(grid->arena, "CPU %u", cpu));
}

static const char *describe_cpus(struct arena *arena, const struct cpu_list *list)
{
    const struct cpuset cpus = cpuset_from_list(list);
    const char *const text = list->count ? cpuset_format(arena, &cpus) : "-";

    return strlen(text) <= LONGEST_CPU_LIST ? text : arena_printf(arena, "%zu CPUs", list->count);
}

static void add_cell(struct grid *grid, const struct cell *cell)
{
    grid_add_number(grid, cell->absence ? NAN : cell->value);
}

/* Adds the interrupts that some columns have on each CPU. */
static void add_counts_by_cpu(struct key_grid *keys, const struct column *columns, size_t count)
{
    double *const sums =
        ARENA_NEW(keys->grid.arena, double, keys->table->schema->machine->cpu_limit);

    for (const struct column *column = columns; column < columns + count; column++)
        for (size_t i = 0; i < column->cpus.count; i++)
            sums[column->cpus.cpus[i]] += (double)column->cpu_amounts[i];
    CPUSET_EACH(cpu, &keys->counted_cpus)
        grid_add_number(&keys->grid, sums[cpu]);
}

static void add_percent(struct grid *grid, double percent)
{
    grid_add_number_text(grid, isnan(percent) ? NULL : arena_printf(grid->arena, "%.1f", percent));
}

static void add_key(struct key_grid *keys, size_t index)
{
    const struct column *const column = &keys->table->columns[index];
    struct grid *const grid = &keys->grid;

    grid_add_row(grid, "");
    grid_add_text(grid, column->name);
    if (keys->table->by == BY_FUNCTION) {
        grid_add_text(grid, column->key->function ? function_file_name(column->key->function) : "");
        add_percent(grid, keys->shares.of_column[index].percent);
        add_percent(grid, keys->shares.of_column[index].margin);
    } else if (keys->table->by != BY_IRQ) {
        grid_add_text(grid, describe_cpus(grid->arena, &column->cpus));
    }
    for (size_t i = 0; i < keys->field_count; i++)
        add_cell(grid, &keys->fields[i]->cells[index]);
    if (cpuset_count(&keys->counted_cpus))
        add_counts_by_cpu(keys, column, 1);
}

static void start_stat_line(struct key_grid *keys, const char *title)
{
    grid_add_row(&keys->grid, "");
    grid_add_text(&keys->grid, title);
    for (size_t i = 0; i < leading_titles(keys->table->by).count; i++)
        grid_add_text(&keys->grid, "");
}

static void end_stat_line(struct grid *grid)
{
    while (grid->rows[grid->row_count - 1].filled < grid->column_count)
        grid_add_text(grid, "");
}

static void add_stats(struct key_grid *keys)
{
    const struct table *const table = keys->table;
    struct grid *const grid = &keys->grid;

    for (enum stat_kind stat = 0; stat < STAT_COUNT; stat++) {
        start_stat_line(keys, stat_titles[stat]);
        grid->rows[grid->row_count - 1].starts_part = stat == STAT_TOTAL;
        for (size_t i = 0; i < keys->field_count; i++)
            add_cell(grid, &keys->fields[i]->stats[stat]);
        if (stat == STAT_TOTAL && cpuset_count(&keys->counted_cpus))
            add_counts_by_cpu(keys, table->columns, table->column_count);
        end_stat_line(grid);
    }
    if (table->run_count > 1) {
        start_stat_line(keys, "Spread [%]");
        for (size_t i = 0; i < keys->field_count; i++)
            grid_add_number_text(grid,
                                 format_spread(grid->arena, &keys->fields[i]->stats[STAT_TOTAL]));
    }
}

void key_tables_write(const struct page *page)
{
    const struct table *const table = page->table;
    struct key_grid keys = {{page->arena, .label_count = 1, .is_list = true}, .table = table};
    struct name_list notes = {0};

    add_fields(&keys, ROW_METRIC, 0, table_leading_metrics(table));
    if (shows_events(table))
        add_fields(&keys, ROW_EVENT, 0, table->row_count[ROW_EVENT]);
    add_fields(&keys, ROW_METRIC, table_leading_metrics(table), table->row_count[ROW_METRIC]);
    if (table->by == BY_IRQ && table->run_count <= 1)
        keys.counted_cpus = cpuset_from_list(&table->cpus);
    if (table->by == BY_FUNCTION) {
        keys.shares = table_key_shares(page->arena, table);
        footnote_add(page->arena, &notes, "Share",
                     arena_printf(page->arena, "of %s, without idle; +- gives its 95 %% interval",
                                  keys.shares.row->name));
    }
    keys.grid.column_count =
        1 + leading_titles(table->by).count + keys.field_count + cpuset_count(&keys.counted_cpus);
    add_titles(&keys);
    for (size_t i = 0; i < table->column_count; i++)
        add_key(&keys, i);
    add_stats(&keys);
    if (table->by == BY_REGION && !table->region)
        footnote_add(page->arena, &notes, "Total", "the whole command, since regions may overlap");
    footnote_add(page->arena, &notes, "Only in Total", keys.only_totals);
    if (shows_events(table))
        notes = footnotes_append(page->arena, notes, table, ROW_EVENT);
    style_write_grid(page, &keys.grid, footnotes_append(page->arena, notes, table, ROW_METRIC));
}
