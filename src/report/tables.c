#include "tables.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "footnotes.h"
#include "key_tables.h"
#include "percore/base/number.h"
#include "percore/base/text.h"
#include "percore/group/tree.h"
#include "percore/store/time_of_day.h"
#include "style.h"

static const char *const mode_titles[MODE_COUNT] = {
    [MODE_ALL] = "all (user and kernel)",
    [MODE_USER] = "user",
    [MODE_KERNEL] = "kernel",
    [MODE_UNKNOWN] = "",
};

static const char *column_title(struct arena *arena, const struct table *table, size_t index)
{
    const struct column *const column = &table->columns[index];
    const char *const prefix = table_is_by_cpu(table) ? "CPU " : "";

    if (*column->core_type && table->by != BY_TYPE)
        return arena_printf(arena, "%s%s (%s)", prefix, column->name, column->core_type);
    return arena_printf(arena, "%s%s", prefix, column->name);
}

/* A box centres its text, so the nodes of a tree are padded to one width to keep their indents. */
static const char *const *row_titles(const struct page *page, enum row_kind kind,
                                     const char *suffix)
{
    const struct table *const table = page->table;
    const bool is_tree = kind == ROW_METRIC && tree_depth(table->group->group) > 1;
    const uint32_t *const levels = is_tree ? tree_levels(page->arena, table->group->group) : NULL;
    const char **const titles = ARENA_NEW(page->arena, const char *, table->row_count[kind]);
    size_t width = 0;

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];

        titles[i] = arena_printf(
            page->arena, "%*s%s%s", levels && levels[i] ? 2 * (int)levels[i] - 2 : 0, "",
            kind == ROW_METRIC ? row_name_with_unit(page->arena, row) : row->name, suffix);
        width = row_has_value(row) ? MAX(width, strlen(titles[i])) : width;
    }
    for (size_t i = 0; is_tree && i < table->row_count[kind]; i++)
        titles[i] = arena_printf(page->arena, "%-*s", (int)width, titles[i]);
    return titles;
}

/* Builds the grid of the columns, or that of the STAT rows. The last shows the Total's spread. */
static struct grid build_grid(const struct page *page, enum row_kind kind, bool of_stats,
                              bool is_last)
{
    const struct table *const table = page->table;
    const size_t label_count = kind == ROW_EVENT ? 2 : 1;
    const size_t value_count = of_stats ? STAT_COUNT : table->column_count;
    const bool has_spread = is_last && table->run_count > 1;
    const char *const *const titles = row_titles(page, kind, of_stats ? " STAT" : "");
    struct grid grid = {.arena = page->arena,
                        .column_count = label_count + value_count + has_spread,
                        .label_count = label_count};

    grid_add_row(&grid, "");
    grid_add_text(&grid, kind == ROW_EVENT ? "Event" : "Metric");
    if (kind == ROW_EVENT)
        grid_add_text(&grid, "Counter");
    for (size_t i = 0; i < value_count; i++)
        grid_add_text(&grid, of_stats ? stat_titles[i] : column_title(page->arena, table, i));
    if (has_spread)
        grid_add_text(&grid, "Spread [%]");

    for (size_t index = 0; index < table->row_count[kind]; index++) {
        const struct row *const row = &table->rows[kind][index];
        const struct cell *const cells = of_stats ? row->stats : row->cells;

        if (!row_has_value(row))
            continue;
        grid_add_row(&grid, footnote_marks(table, row));
        grid_add_text(&grid, titles[index]);
        if (kind == ROW_EVENT)
            grid_add_text(&grid, row->counter);
        for (size_t i = 0; i < value_count; i++)
            grid_add_number(&grid, cells[i].absence ? NAN : cells[i].value);
        if (has_spread)
            grid_add_number_text(&grid, format_spread(page->arena, &row->stats[STAT_TOTAL]));
    }
    return grid;
}

/* One column needs no STAT rows, unless only the Total has a value, as for power by type. */
static bool needs_stats(const struct table *table, enum row_kind kind)
{
    for (size_t i = 0; table->column_count == 1 && i < table->row_count[kind]; i++) {
        const struct row *const row = &table->rows[kind][i];

        if (row_has_value(row) && row->cells[0].absence != PRESENT)
            return true;
    }
    return table->column_count != 1;
}

static void write_banner(const struct page *page)
{
    const struct schema *const schema = page->table->schema;
    const char *const lines[][2] = {
        {"Source:   ", schema->origin ? schema->origin->tool : ""},
        {"CPU name: ", schema->machine->name},
        {"Scope:    ",
         schema->scope == SCOPE_UNKNOWN
             ? ""
             : arena_printf(page->arena, "%s (%s)", scope_names[schema->scope], schema->target)},
        {"Mode:     ", mode_titles[schema->mode]},
    };

    fputs(page->style->banner_start, page->stream);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (*lines[i][1])
            style_write_item(page, lines[i][0], lines[i][1]);
    fputs(page->style->banner_end, page->stream);
}

/* Returns "1.000 s to 2.000 s" or "mean of 5 runs, 1.002 s +- 0.31 %"; NULL if nothing is known. */
static const char *describe_window(const struct page *page)
{
    struct arena *const arena = page->arena;
    const struct table *const table = page->table;
    const int decimals = table->to_ns - table->from_ns < 10 * NS_PER_MS ? 6 : 3;
    const char *time = arena_printf(arena, "%.*f s", decimals, seconds_from_ns(table->to_ns));
    const char *runs = NULL;

    if (page->type == REPORT_INTERVAL || table->from_ns)
        time = arena_printf(arena, "%.*f s to %s", decimals, seconds_from_ns(table->from_ns), time);
    if (table->run_count > 1) {
        runs = table->run_count == RUN_COUNT_UNKNOWN
                   ? "mean of several runs"
                   : arena_printf(arena, "mean of %u runs", table->run_count);
        if (!isnan(table->time_spread))
            time = arena_printf(arena, "%s +- %.2f %%", time, 100 * table->time_spread);
    }
    if (by_is_key(table->by) && (page->type == REPORT_INTERVAL || table->from_ns)) {
        const char *const clock = time_of_day_describe(
            arena, table->schema, (struct period){table->from_ns, table->to_ns});

        time = clock ? text_join(arena, time, "; ", clock) : time;
    }
    if (schema_has_time(table->schema))
        return text_join(arena, runs, ", ", time);
    if (page->type == REPORT_INTERVAL)
        return arena_printf(arena, "interval %.0f", seconds_from_ns(table->to_ns));
    return runs;
}

static void write_rows(const struct page *page, enum row_kind kind)
{
    const bool has_stats = needs_stats(page->table, kind);
    const struct grid values = build_grid(page, kind, false, !has_stats);
    const bool has_rows = values.row_count > 1;

    style_write_grid(page, has_rows ? &values : NULL,
                     footnotes_append(page->arena, (struct name_list){0}, page->table, kind));
    if (has_rows && has_stats) {
        const struct grid stats = build_grid(page, kind, true, true);

        style_write_grid(page, &stats, (struct name_list){0});
    }
}

static const char *describe_subject(const struct page *page)
{
    const struct table *const table = page->table;
    const struct schema *const schema = table->schema;
    const char *const name = table->group->group->name;
    size_t number = 1;

    if (table->by == BY_IRQ)
        return "Interrupts by source";
    /* A table that is made of a breakdown has a copy of its group. */
    while (number < schema->group_count && &schema->groups[number - 1] != table->group &&
           (table->measurements || strcmp(schema->groups[number - 1].group->name, name) != 0))
        number++;
    return arena_printf(page->arena, "Group %zu: %s%s%s%s%s", number, name,
                        table->region ? " in the region " : "", table->region ?: "",
                        by_is_key(table->by) ? " by " : "",
                        by_is_key(table->by) ? by_names[table->by] : "");
}

void tables_write(const struct page *page)
{
    const struct table *const table = page->table;
    const char *const label = table->schema->label ?: "";
    const char *const window = describe_window(page);
    const char *const heading =
        arena_printf(page->arena, "%s%s%s%s", label, *label ? ", " : "", describe_subject(page),
                     window ? arena_printf(page->arena, " (%s)", window) : "");

    if (page->is_first)
        write_banner(page);
    style_write_heading(page, heading);
    if (by_is_key(table->by)) {
        key_tables_write(page);
    } else {
        write_rows(page, ROW_EVENT);
        write_rows(page, ROW_METRIC);
    }
}
