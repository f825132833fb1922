#include "shown_table.h"

#include <math.h>
#include <stdlib.h>

const struct shown_row *shown_cursor_row(const struct shown_table *shown)
{
    return shown->row_count ? &shown->rows[shown->cursor_row] : NULL;
}

int shown_cursor_rank(const struct shown_table *shown)
{
    int rank = 0;

    while (shown->order[rank] != shown->cursor_column)
        rank++;
    return rank;
}

const struct cell *shown_cell(const struct shown_table *shown, const struct shown_row *row,
                              size_t slot)
{
    const size_t columns = shown->table->column_count;

    return slot < columns ? &row->values->cells[slot] : &row->values->stats[slot - columns];
}

const size_t *shown_owners(const struct shown_table *shown, struct arena *arena,
                           const struct shown_row *row)
{
    const struct table *const table = shown->table;
    const struct machine *const machine = table->schema->machine;
    const struct cell *const cells = row->values->cells;
    const enum domain domain = row->values->domain;
    size_t *const owners = ARENA_NEW(arena, size_t, table->column_count);
    /* For each instance of the domain: 1 plus the column that has its value, or 0. */
    size_t *const holders = ARENA_NEW(arena, size_t, machine->cpu_limit);

    for (size_t i = 0; i < table->column_count; i++)
        for (size_t j = 0; j < table->columns[i].cpus.count && cells[i].absence == PRESENT; j++)
            holders[machine->cpus[table->columns[i].cpus.cpus[j]].instance[domain]] = i + 1;
    for (size_t i = 0; i < table->column_count; i++) {
        const size_t holder =
            holders[machine->cpus[column_first_cpu(&table->columns[i])].instance[domain]];

        owners[i] = cells[i].absence == ABSENT_SHARED && holder ? holder - 1 : i;
    }
    return owners;
}

/* Differences get a scale as wide as that of the values, and so as many decimals. */
struct scale shown_change_scale(const struct shown_row *row, bool percent)
{
    double reach = percent ? 100 : fmax(row->scale.high, -row->scale.low);

    for (size_t i = 0; i < row->of->table->column_count && !percent; i++)
        if (row->values->cells[i].absence == PRESENT)
            reach = fmax(reach, fabs(row->values->cells[i].value));
    return scale_from_zero(-reach, reach, "");
}

struct column_sort {
    const struct cell *cells;
    bool ascending;
};

/* Absent cells come last in either direction, and equal cells keep their order. */
static int compare_columns(const void *left, const void *right, void *context)
{
    const struct column_sort *const sort = context;
    const struct cell *const a = &sort->cells[*(const size_t *)left];
    const struct cell *const b = &sort->cells[*(const size_t *)right];

    if ((a->absence == PRESENT) != (b->absence == PRESENT))
        return a->absence == PRESENT ? -1 : 1;
    if (a->absence != PRESENT || a->value == b->value)
        return a < b ? -1 : 1;
    return (a->value < b->value) == sort->ascending ? -1 : 1;
}

void shown_sort(struct shown_table *shown, const struct selection *selection)
{
    const struct table *const table = shown->table;

    for (size_t i = 0; i < table->column_count; i++)
        shown->order[i] = i;
    if (selection->sort != SORT_NONE)
        qsort_r(shown->order, table->column_count, sizeof(*shown->order), compare_columns,
                &(struct column_sort){table->rows[selection->kind][selection->sort_row].cells,
                                      selection->sort == SORT_ASCENDING});
}

void shown_go_to_column(struct shown_table *shown, struct selection *selection, size_t column)
{
    shown->cursor_column = column;
    selection->cpu = column_first_cpu(&shown->table->columns[column]);
}

bool shown_go_to_cpu(struct shown_table *shown, struct selection *selection, uint32_t cpu)
{
    for (size_t i = 0; i < shown->table->column_count; i++) {
        for (size_t j = 0; j < shown->table->columns[i].cpus.count; j++) {
            if (shown->table->columns[i].cpus.cpus[j] == cpu) {
                shown_go_to_column(shown, selection, i);
                return true;
            }
        }
    }
    return false;
}
