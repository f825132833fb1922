#include "imported.h"

#include <math.h>
#include <string.h>

#include "measurement.h"
#include "percore/metric/imported.h"

/* Only a coverage below 1 marks an estimate, and this is the highest that tools print. */
#define COVERAGE_OF_AN_ESTIMATE 0.9999

struct window {
    const struct table *table;
    const struct snapshot *from, *to;
};

static void take_total(const struct window *window, const struct bound_event *event,
                       struct row *row)
{
    const struct table *const table = window->table;
    const struct measurement total =
        measurement_take(window->from, window->to, event, table->schema->origin->total_cpu);

    if (total.absence)
        return;
    row->stats[STAT_TOTAL] = (struct cell){.value = total.value, .coverage = 1};
    if (table->by == BY_ALL) {
        row->cells[0] = row->stats[STAT_TOTAL];
        row_summarise_columns(row, 1);
    }
}

static double spread_of(const struct schema *schema, const struct bound_event *event)
{
    for (size_t type = 0; type < schema->machine->core_type_count; type++)
        if (event->bindings[type].term_count == 1)
            return schema->origin->spreads[event->bindings[type].terms->channel];
    return NAN;
}

/* In a file's snapshots, the reading that tells which CPUs are online counts the intervals. */
static bool has_several_intervals(const struct window *window)
{
    const struct schema *const schema = window->table->schema;

    return snapshot_difference(window->from, window->to, *schema->presence_of_cpu).count > 1;
}

static void complete_cells(struct cell *cells, size_t count, double spread, bool is_estimate)
{
    for (struct cell *cell = cells; cell < cells + count; cell++) {
        cell->spread = spread;
        if (is_estimate)
            cell->coverage = fmin(cell->coverage, COVERAGE_OF_AN_ESTIMATE);
    }
}

/* `event` is NULL for a row that is derived. Its spread would take covariances, which no file has.
 */
static void complete_row(const struct window *window, const struct bound_event *event,
                         struct row *row)
{
    const struct schema *const schema = window->table->schema;
    const double spread = event ? spread_of(schema, event) : NAN;
    const bool is_estimate =
        event && strcmp(event->unit, IMPORTED_RATIO_UNIT) == 0 && has_several_intervals(window);

    if (event && event->aggregation == AGGREGATE_NONE && schema->origin->total_cpu != CPU_LIMIT)
        take_total(window, event, row);
    complete_cells(row->cells, window->table->column_count, spread, is_estimate);
    complete_cells(row->stats, STAT_COUNT, spread, is_estimate);
}

void imported_complete(struct table *table, const struct snapshot *from, const struct snapshot *to)
{
    const struct window window = {table, from, to};
    const struct bound_group *const group = table->group;

    table->run_count = table->schema->origin->run_count;
    table->time_spread = table->schema->origin->time_spread;
    for (size_t i = 0; i < table->row_count[ROW_EVENT]; i++)
        complete_row(&window, &group->events[i], &table->rows[ROW_EVENT][i]);
    for (size_t i = 0; i < table->row_count[ROW_METRIC]; i++) {
        const struct bound_metric *const metric = &group->metrics[i];
        const bool is_event = metric->formula->kind == FORMULA_INPUT && metric->event_count == 1;

        complete_row(&window, is_event ? &group->events[metric->events[0]] : NULL,
                     &table->rows[ROW_METRIC][i]);
    }
}
