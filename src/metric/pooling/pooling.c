#include "percore/metric/pooling/pooling.h"

#include <math.h>
#include <string.h>

#include "percore/base/index.h"
#include "percore/base/number.h"
#include "percore/bind/by_key.h"

#define SAME_VALUE_TOLERANCE 1e-9

const char *const aggregation_names[AGGREGATE_NONE + 1] = {[AGGREGATE_SUM] = "sum",
                                                           [AGGREGATE_MEAN] = "mean",
                                                           [AGGREGATE_MAX] = "max",
                                                           [AGGREGATE_WEIGHTED] = "weighted",
                                                           [AGGREGATE_NONE] = "none"};

/* One metric, while its formula is given the names of the table. */
struct metric_inputs {
    struct arena *arena;
    const struct table *table;
    const char *const *event_names;
    const double *values; /* those that the Total had; or NULL */
    struct row_pooling pooling;
    struct named_input *inputs;
    bool is_complete;
};

const char *const *table_event_names(struct arena *arena, const struct table *table)
{
    const char **const names = ARENA_NEW(arena, const char *, table->row_count[ROW_EVENT]);
    struct arena scratch = {0};
    struct name_index uses = {0};

    for (size_t i = 0; i < table->row_count[ROW_EVENT]; i++) {
        const char *const name = table->rows[ROW_EVENT][i].name;
        void **const slot = name_index_slot(&scratch, &uses, name);
        size_t *const count = *slot = *slot ?: ARENA_NEW(&scratch, size_t, 1);

        names[i] = ++*count == 1 ? name : arena_printf(arena, "%s#%zu", name, *count);
    }
    arena_free(&scratch);
    return names;
}

const struct named_input *pooling_find_input(const struct row_pooling *pooling, const char *name)
{
    for (size_t i = 0; i < pooling->input_count; i++)
        if (strcmp(pooling->inputs[i].name, name) == 0)
            return &pooling->inputs[i];
    return NULL;
}

static void list_input(struct metric_inputs *metric, const char *name, double value)
{
    metric->is_complete &= isfinite(value);
    if (pooling_find_input(&metric->pooling, name))
        return;
    *ARENA_PUSH(metric->arena, metric->inputs, metric->pooling.input_count) =
        (struct named_input){name, value};
    metric->pooling.inputs = metric->inputs;
}

/* A table by key that holds means has no inputs, but that of its CPUs has the constants. */
static double constant_of(const struct metric_inputs *metric, size_t input, const char *name)
{
    const struct table *const of_cpus = metric->table->of_cpus;

    if (metric->values)
        return metric->values[input];
    for (size_t i = 0; of_cpus && i < of_cpus->row_count[ROW_EVENT]; i++) {
        const struct row *const row = &of_cpus->rows[ROW_EVENT][i];

        if (strcmp(row->name, name) == 0 && !row->stats[STAT_TOTAL].absence)
            return row->stats[STAT_TOTAL].value;
    }
    return NAN;
}

static double seconds_of(const struct table *table)
{
    if (!schema_has_time(table->schema))
        return NAN;
    return table->region ? table->rows[ROW_METRIC][REGION_ELAPSED].stats[STAT_TOTAL].value
                         : seconds_from_ns(table->to_ns - table->from_ns);
}

/* On a hybrid, a metric takes an event only from the core types that have its other events too. */
static const char *name_event(struct metric_inputs *metric, size_t input, bool has_own_values)
{
    const struct table *const table = metric->table;
    const size_t event = input - INPUT_FIRST_EVENT;
    const struct bound_event *const bound = &table->group->events[event];

    if (event >= table->row_count[ROW_EVENT]) {
        list_input(metric, bound->name,
                   bound->constant ? constant_of(metric, input, bound->name) : NAN);
        return bound->name;
    }
    const double total = table->rows[ROW_EVENT][event].stats[STAT_TOTAL].value;

    if (has_own_values && fabs(metric->values[input] - total) > SAME_VALUE_TOLERANCE * fabs(total))
        list_input(metric, metric->event_names[event], metric->values[input]);
    metric->is_complete &= has_own_values || table->schema->machine->core_type_count == 1;
    return metric->event_names[event];
}

static const struct formula *with_names(struct metric_inputs *metric, const struct formula *formula)
{
    const struct table *const table = metric->table;
    const bool has_own_values = metric->values && table->run_count == 1;
    struct formula *const copy = ARENA_COPY(metric->arena, formula, 1);

    if (formula->kind == FORMULA_INPUT && formula->input >= INPUT_FIRST_EVENT) {
        copy->name = name_event(metric, formula->input, has_own_values);
    } else if (formula->kind == FORMULA_INPUT) {
        copy->name = formula->input == INPUT_TIME ? "time" : "cpus";
        list_input(metric, copy->name,
                   has_own_values                 ? metric->values[formula->input]
                   : formula->input == INPUT_TIME ? seconds_of(table)
                                                  : (double)table->cpus.count);
    }
    copy->arguments = ARENA_NEW(metric->arena, const struct formula *, formula->argument_count);
    for (size_t i = 0; i < formula->argument_count; i++)
        copy->arguments[i] = with_names(metric, formula->arguments[i]);
    return copy;
}

static bool is_count_of_keys(const struct table *table, size_t metric)
{
    const bool is_of_regions = table_is_of_regions(table);

    return table->keys && table->by != BY_IRQ &&
           (metric == REGION_CPU_TIME || (is_of_regions && metric == REGION_CALLS));
}

/*
 * A formula is left out where it would give a value that the table has refused, as for two scopes.
 */
static struct row_pooling pooling_of_metric(struct arena *arena, const struct table *table,
                                            const char *const *event_names, size_t index)
{
    const struct bound_metric *const bound = &table->group->metrics[index];
    const enum absence absence = table->rows[ROW_METRIC][index].stats[STAT_TOTAL].absence;
    const struct row_pooling none = {.aggregation = AGGREGATE_NONE};
    struct metric_inputs metric = {arena, table, event_names, .pooling = none, .is_complete = true};

    if (is_count_of_keys(table, index))
        return (struct row_pooling){.aggregation = AGGREGATE_SUM};
    if (!bound->formula || group_next_variant(table->group->group, index) != NO_METRIC ||
        (absence && absence != ABSENT_UNDEFINED && table->by != BY_REGION))
        return none;
    metric.values = table_inputs(arena, table, index, table->column_count);
    if (absence && !metric.values && table->by != BY_REGION)
        return none;
    metric.pooling.formula = formula_format(arena, with_names(&metric, bound->formula), NULL);
    return metric.is_complete ? metric.pooling : none;
}

/* Returns the metric of the CPUs' table from which a breakdown has its Total, or NO_METRIC. */
static size_t metric_of_cpus(const struct table *table, size_t index)
{
    const struct row *const row = &table->rows[ROW_METRIC][index];

    if (!table->of_cpus || table->run_count > 1 || row->unseen.absence != ABSENT_SHARED ||
        row->stats[STAT_TOTAL].absence)
        return NO_METRIC;
    const size_t found = group_find_metric(table->of_cpus->group->group, row->name);

    return found < table->of_cpus->row_count[ROW_METRIC] ? found : NO_METRIC;
}

const struct row_pooling *table_pooling(struct arena *arena, const struct table *table,
                                        enum row_kind kind)
{
    if (table->pooling[kind])
        return table->pooling[kind];

    struct row_pooling *const all = ARENA_NEW(arena, struct row_pooling, table->row_count[kind]);
    const char *const *const event_names = table_event_names(arena, table);

    for (size_t i = 0; i < table->row_count[kind]; i++) {
        /* The cells of a table of changes from a baseline are no counts. */
        if (table->measured) {
            all[i].aggregation = AGGREGATE_NONE;
        } else if (kind == ROW_METRIC) {
            const size_t of_cpus = metric_of_cpus(table, i);

            all[i] = of_cpus == NO_METRIC
                         ? pooling_of_metric(arena, table, event_names, i)
                         : pooling_of_metric(arena, table->of_cpus,
                                             table_event_names(arena, table->of_cpus), of_cpus);
        } else {
            const struct bound_event *const event = &table->group->events[i];
            const struct channel *const channel = event_first_channel(table->schema, event);

            all[i] =
                (struct row_pooling){event->aggregation, .is_level = channel && channel->level};
        }
    }
    return all;
}
