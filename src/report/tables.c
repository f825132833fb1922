#include "tables.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "footnotes.h"
#include "heading.h"
#include "percore/group/tree.h"
#include "style.h"
#include "turned.h"

static const char *const mode_titles[MODE_COUNT] = {
    [MODE_ALL] = "all (user and kernel)",
    [MODE_USER] = "user",
    [MODE_KERNEL] = "kernel",
    [MODE_UNKNOWN] = "",
};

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
        grid_add_text(&grid, of_stats ? stat_titles[i] : heading_column(page, i, "CPU "));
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

static void write_keys(const struct page *page)
{
    const struct turned_table turned = turned_build(page, TURNED_WHOLE);
    struct name_list notes = turned.notes;

    if (turned.shows_events)
        notes = footnotes_append(page->arena, notes, page->table, ROW_EVENT);
    style_write_grid(page, &turned.grid,
                     footnotes_append(page->arena, notes, page->table, ROW_METRIC));
}

static const char *describe_subject(const struct page *page)
{
    const struct table *const table = page->table;
    const struct schema *const schema = table->schema;
    const char *const name = table->group->group->name;
    size_t number = 1;

    if (table->by == BY_IRQ)
        return heading_subject(page);
    /* A table that is made of a breakdown has a copy of its group. */
    while (number < schema->group_count && &schema->groups[number - 1] != table->group &&
           (table->measurements || strcmp(schema->groups[number - 1].group->name, name) != 0))
        number++;
    return arena_printf(page->arena, "Group %zu: %s", number, heading_subject(page));
}

void tables_write(const struct page *page)
{
    const struct table *const table = page->table;
    const char *const label = table->schema->label ?: "";
    const char *const window = heading_window(page);
    const char *const heading =
        arena_printf(page->arena, "%s%s%s%s", label, *label ? ", " : "", describe_subject(page),
                     window ? arena_printf(page->arena, " (%s)", window) : "");

    if (page->is_first)
        write_banner(page);
    style_write_heading(page, heading);
    if (by_is_key(table->by)) {
        write_keys(page);
    } else {
        write_rows(page, ROW_EVENT);
        write_rows(page, ROW_METRIC);
    }
}
