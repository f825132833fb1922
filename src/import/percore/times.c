#include "times.h"

#include <math.h>
#include <string.h>

#include "percore/base/index.h"
#include "percore/metric/pooling/pooling.h"

#define RATE_TOLERANCE 1e-9

/* One metric that has `time`. Its inputs are numbered as those of a bound formula. */
struct timed_metric {
    struct arena *arena;
    const struct table *table;
    const struct name_index *event_rows;
    const struct row_pooling *pooling;
    size_t *events, event_count;
};

static const struct formula *number_input(const struct formula *node, void *context)
{
    struct timed_metric *const metric = context;

    if (node->kind != FORMULA_NAME)
        return NULL;
    const struct row *const event = name_index_find(metric->event_rows, node->name);
    const struct named_input *const given = pooling_find_input(metric->pooling, node->name);
    struct formula input = {.kind = FORMULA_INPUT, .input = INPUT_TIME};

    if (strcmp(node->name, "cpus") == 0) {
        input.input = INPUT_CPUS;
    } else if (event) {
        input.input = INPUT_FIRST_EVENT + metric->event_count;
        *ARENA_PUSH(metric->arena, metric->events, metric->event_count) =
            (size_t)(event - metric->table->rows[ROW_EVENT]);
    } else if (strcmp(node->name, "time") != 0) {
        return given ? formula_number(metric->arena, given->value) : NULL;
    }
    return ARENA_COPY(metric->arena, &input, 1);
}

/* A rate halves when the time doubles. Any other metric, or a rate of 0, gives NaN. */
static double time_of_cell(const struct formula *formula, double *inputs, double total_s,
                           struct cell cell)
{
    inputs[INPUT_TIME] = 2 * total_s;
    const double half = formula_evaluate(formula, inputs);

    inputs[INPUT_TIME] = total_s;
    const double whole = formula_evaluate(formula, inputs);

    return !cell.absence && whole * cell.value > 0 && fabs(2 * half / whole - 1) < RATE_TOLERANCE
               ? total_s * whole / cell.value
               : NAN;
}

/* A value that only the Total has stands for every column. */
static struct cell cell_at(const struct row *row, size_t column)
{
    return row->stats[STAT_AVG].absence ? row->stats[STAT_TOTAL] : row->cells[column];
}

static void keep_first(double *kept, double value)
{
    *kept = isnan(*kept) ? value : *kept;
}

static void take_times(const struct timed_metric *metric, const struct formula *formula,
                       const struct row *row, struct table_times *times)
{
    const struct table *const table = metric->table;
    const double total_s = pooling_find_input(metric->pooling, "time")->value;
    double *const inputs =
        ARENA_NEW(metric->arena, double, INPUT_FIRST_EVENT + metric->event_count);

    for (size_t column = 0; column < table->column_count; column++) {
        inputs[INPUT_CPUS] = (double)table->columns[column].cpus.count;
        for (size_t i = 0; i < metric->event_count; i++) {
            const struct cell cell = cell_at(&table->rows[ROW_EVENT][metric->events[i]], column);

            inputs[INPUT_FIRST_EVENT + i] = cell.absence ? NAN : cell.value;
        }
        const double time_s = time_of_cell(formula, inputs, total_s, cell_at(row, column));

        for (size_t i = 0; i < metric->event_count; i++)
            keep_first(&times->of_event_s[metric->events[i]][column], time_s);
        if (row->domain == DOMAIN_CPU)
            keep_first(&times->of_cpus_s[column], time_s);
    }
}

static double *unknown_times(struct arena *arena, size_t count)
{
    double *const times_s = ARENA_NEW(arena, double, count);

    for (size_t i = 0; i < count; i++)
        times_s[i] = NAN;
    return times_s;
}

struct table_times table_times_of(struct arena *arena, const struct table *table)
{
    const size_t event_count = table->row_count[ROW_EVENT];
    const char *const *const names = table_event_names(arena, table);
    struct table_times times = {ARENA_NEW(arena, double *, event_count),
                                unknown_times(arena, table->column_count)};
    struct name_index event_rows = {0};

    for (size_t i = 0; i < event_count; i++) {
        times.of_event_s[i] = unknown_times(arena, table->column_count);
        *name_index_slot(arena, &event_rows, names[i]) = &table->rows[ROW_EVENT][i];
    }
    for (size_t i = 0; i < table->row_count[ROW_METRIC]; i++) {
        struct timed_metric metric = {arena, table, &event_rows,
                                      .pooling = &table->pooling[ROW_METRIC][i]};
        const struct formula *formula =
            metric.pooling->formula && pooling_find_input(metric.pooling, "time")
                ? formula_parse_expanded(arena, metric.pooling->formula, &(struct error){0})
                : NULL;

        formula = formula ? formula_rewrite(arena, formula, number_input, &metric) : NULL;
        if (formula)
            take_times(&metric, formula, &table->rows[ROW_METRIC][i], &times);
    }
    for (size_t i = 0; i < event_count; i++)
        for (size_t column = 0; column < table->column_count; column++)
            if (table->rows[ROW_EVENT][i].domain == DOMAIN_CPU)
                keep_first(&times.of_event_s[i][column], times.of_cpus_s[column]);
    return times;
}
