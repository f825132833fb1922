#include "tree.h"

#include "percore/group/tree.h"
#include "report/footnotes.h"
#include "report/heading.h"

enum {
    INDENT_CELLS = 2,
};

bool tree_grid_suits(const struct table *table)
{
    return !by_is_key(table->by) && tree_depth(table->group->group) > 1;
}

struct grid tree_grid_build(const struct page *page)
{
    const struct table *const table = page->table;
    const uint32_t *const levels = tree_levels(page->arena, table->group->group);
    const size_t stat_count = table->column_count > 1 ? STAT_COUNT : 0;
    const bool has_spread = table->run_count > 1;
    struct grid grid = {page->arena, 1 + table->column_count + stat_count + has_spread,
                        .label_count = 1};

    grid_add_row(&grid, "");
    grid_add_text(&grid, "Node");
    for (size_t i = 0; i < table->column_count; i++)
        grid_add_text(&grid, heading_column(page, i, "CPU "));
    for (size_t i = 0; i < stat_count; i++)
        grid_add_text(&grid, stat_titles[i]);
    if (has_spread)
        grid_add_text(&grid, "Spread [%]");
    for (size_t index = 0; index < table->row_count[ROW_METRIC]; index++) {
        const struct row *const row = &table->rows[ROW_METRIC][index];
        const int indent = levels[index] ? INDENT_CELLS * ((int)levels[index] - 1) : 0;

        if (!row_has_value(row))
            continue;
        grid_add_row(&grid, is_machine_wide(table, row) ? "*" : "");
        grid_add_text(&grid, arena_printf(page->arena, "%*s%s", indent, "",
                                          row_name_with_unit(page->arena, row)));
        for (size_t i = 0; i < table->column_count; i++)
            grid_add_measured(&grid, &row->cells[i], row->label.unit);
        for (size_t i = 0; i < stat_count; i++)
            grid_add_measured(&grid, &row->stats[i], row->label.unit);
        if (has_spread)
            grid_add_number_text(&grid, format_spread(page->arena, &row->stats[STAT_TOTAL]));
    }
    return grid;
}
