#include "percore/metric/key_shares.h"

#include <math.h>

#define SUM_TOLERANCE 0.01

static bool adds_up(const struct table *table, enum row_kind kind, const struct row *row)
{
    const struct cell *const total = &row->stats[STAT_TOTAL];
    double sum = 0;
    size_t count = 0;

    for (const struct cell *cell = row->cells; cell < row->cells + table->column_count; cell++) {
        sum += cell->absence ? 0 : cell->value;
        count += !cell->absence;
    }
    /* A ratio that only one function has may equal its Total too. */
    return !total->absence && sum > 0 && (kind == ROW_EVENT || count > 1) &&
           fabs(sum - total->value) <= SUM_TOLERANCE * sum;
}

static bool has_part(const struct table *table, const struct row *row, size_t column)
{
    return !row->cells[column].absence && table->columns[column].key->kind != KEY_IDLE;
}

struct key_shares table_key_shares(struct arena *arena, const struct table *table)
{
    const struct row *const sorting = &table->rows[table->keys->sort_kind][table->keys->sort_row];
    const struct row *const row =
        adds_up(table, table->keys->sort_kind, sorting) ? sorting : &table->rows[ROW_METRIC][0];
    struct key_share *const shares = ARENA_NEW(arena, struct key_share, table->column_count);
    double whole = 0;
    uint64_t samples = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        whole += has_part(table, row, i) ? row->cells[i].value : 0;
        samples += has_part(table, row, i) ? row->cells[i].samples : 0;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        const struct cell *const cell = &row->cells[i];
        const double share = has_part(table, row, i) && whole > 0 ? cell->value / whole : NAN;
        /* Even if a function has all the samples, one more might have been another's. */
        const double rest = fmax(1 - share, 1 / ((double)samples + 1));

        shares[i] = (struct key_share){100 * share, NAN};
        if (cell->samples && table->run_count <= 1 && table->columns[i].key->function)
            shares[i].margin = 100 * ERRORS_PER_MARGIN * share * sqrt(rest / (double)cell->samples);
    }
    return (struct key_shares){row, shares};
}
