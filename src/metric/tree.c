#include "percore/metric/tree.h"

#include <math.h>

struct threshold_rows {
    struct arena *arena;
    const struct group *group;
    size_t *rows; /* by input */
    size_t count;
};

const struct tree_node *table_node(const struct table *table, size_t metric)
{
    const struct group *const group = table->group->group;

    return metric < group->metric_count ? group->metrics[metric].node : NULL;
}

/* Only a damaged recording has a first() in a threshold. */
static const struct formula *number_row(const struct formula *leaf, void *context)
{
    struct threshold_rows *const used = context;
    const struct formula input = {FORMULA_INPUT, .input = used->count};

    *ARENA_PUSH(used->arena, used->rows, used->count) =
        leaf->kind == FORMULA_NAME ? group_find_metric(used->group, leaf->name) : NO_METRIC;
    return ARENA_COPY(used->arena, &input, 1);
}

static double value_at(const struct table *table, size_t metric, size_t column)
{
    if (metric == NO_METRIC)
        return NAN;

    const struct cell *const cell =
        &(table->measured ?: table)->rows[ROW_METRIC][metric].cells[column];

    return cell->absence ? NAN : cell->value;
}

const bool *table_flags(struct arena *arena, const struct table *table, size_t metric)
{
    struct arena scratch = {0};
    struct threshold_rows used = {&scratch, .group = table->group->group};
    const struct formula *const threshold =
        formula_rewrite(&scratch, table_node(table, metric)->threshold, number_row, &used);
    double *const inputs = ARENA_NEW(&scratch, double, used.count);
    bool *const flags = ARENA_NEW(arena, bool, table->column_count);

    for (size_t column = 0; column < table->column_count; column++) {
        for (size_t i = 0; i < used.count; i++)
            inputs[i] = value_at(table, used.rows[i], column);
        flags[column] = !isnan(value_at(table, metric, column)) &&
                        fabs(formula_evaluate(threshold, inputs)) > 0;
    }
    arena_free(&scratch);
    return flags;
}
