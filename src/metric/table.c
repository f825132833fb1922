#include "percore/metric/table.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "evaluate.h"
#include "key_rows.h"
#include "percore/bind/by_key.h"
#include "percore/metric/imported.h"

/* Only a coverage below 1 marks an estimate, and this is the highest that tools print. */
#define COVERAGE_OF_AN_ESTIMATE 0.9999

const char *const report_type_names[REPORT_TYPE_COUNT] = {
    [REPORT_SUMMARY] = "summary", [REPORT_INTERVAL] = "interval", [REPORT_RUN] = "run"};

struct cpu_list table_cpus_of_window(struct arena *arena, const struct snapshot *from,
                                     const struct snapshot *to)
{
    const struct schema *const schema = to->schema;
    const struct cpuset cpus = snapshot_cpus_between(from, to);

    return cpuset_count(&cpus) > schema->measured.count ? cpuset_to_list(arena, &cpus)
                                                        : schema->measured;
}

/*
 * Sets the table's CPUs. Linux hides the topology of an offline CPU, so a CPU that was never online
 * belongs to no core or socket. If that holds for every CPU, the table is by CPU instead.
 */
static void choose_cpus(struct arena *arena, struct table *table, struct cpu_list all)
{
    for (size_t i = 0; i < all.count; i++)
        if (table->by == BY_CPU || table->by == BY_ALL ||
            table->schema->machine->cpus[all.cpus[i]].known)
            *ARENA_PUSH(arena, table->cpus.cpus, table->cpus.count) = all.cpus[i];
    if (!table->cpus.count) {
        table->by = BY_CPU;
        table->cpus = all;
    }
}

static void take_imported_total(const struct table *table, struct row *row,
                                struct measurement total)
{
    if (total.absence)
        return;
    row->stats[STAT_TOTAL] = (struct cell){.value = total.value, .coverage = 1};
    if (table->by == BY_ALL) {
        row->cells[0] = row->stats[STAT_TOTAL];
        row_summarise_columns(row, 1);
    }
}

/*
 * Adds the Total and the spread that another tool's file states. A row that is computed from events
 * gets no spread, as that would take covariances, which no file has.
 */
static void complete_imported_row(const struct table *table, const struct snapshot *from,
                                  const struct snapshot *to, const struct bound_metric *metric,
                                  struct row *row)
{
    const struct schema *const schema = table->schema;
    const bool is_event = metric->formula->kind == FORMULA_INPUT && metric->event_count == 1;
    const struct bound_event *const event =
        is_event ? &table->group->events[*metric->events] : NULL;
    const struct channel *const channel = event ? event_first_channel(schema, event) : NULL;
    const double spread = channel ? schema->origin->spreads[channel - schema->channels] : NAN;
    /* In imported snapshots, the count of the presence reading is the number of intervals. */
    const bool is_estimate = event && strcmp(event->unit, IMPORTED_RATIO_UNIT) == 0 &&
                             snapshot_difference(from, to, *schema->presence_of_cpu).count > 1;

    row->is_imported = event && event->aggregation == AGGREGATE_NONE;
    if (row->is_imported && schema->origin->total_cpu != CPU_LIMIT)
        take_imported_total(table, row,
                            measurement_take(from, to, event, schema->origin->total_cpu));
    for (size_t i = 0; i < STAT_COUNT + table->column_count; i++) {
        struct cell *const cell = i < STAT_COUNT ? &row->stats[i] : &row->cells[i - STAT_COUNT];

        cell->spread = spread;
        if (is_estimate)
            cell->coverage = fmin(cell->coverage, COVERAGE_OF_AN_ESTIMATE);
    }
}

static void merge_variants(struct table *table)
{
    const struct group *const group = table->group->group;
    struct row *const rows = table->rows[ROW_METRIC];

    for (size_t i = 0; group->variant_count && i < table->row_count[ROW_METRIC]; i++) {
        for (size_t other = i; (other = group_next_variant(group, other)) != NO_METRIC;)
            row_merge_variant(&rows[i], &rows[other], table->column_count);
        row_summarise_columns(&rows[i], table->column_count);
    }
}

static struct table *build(struct arena *arena, const struct snapshot *from,
                           const struct snapshot *to, const struct bound_group *group, enum by by,
                           struct cpu_list cpus)
{
    struct table *const table = ARENA_NEW(arena, struct table, 1);
    const struct origin *const origin = to->schema->origin;
    struct arena scratch = {0};

    *table = (struct table){
        .schema = to->schema,
        .group = group,
        .by = origin && !origin->supports_by[by] ? origin->finest : by,
        .from_ns = from->time_ns,
        .to_ns = to->time_ns,
        .run_count = origin ? origin->run_count : 1,
        .time_spread = origin ? origin->time_spread : 0,
        .rows = {ARENA_NEW(arena, struct row, group->event_count),
                 ARENA_NEW(arena, struct row, group->metric_count)},
        .row_count = {group->shown_event_count, group->metric_count - group->group->variant_count},
    };
    choose_cpus(arena, table, cpus);
    table->measurements = measurements_take(arena, from, to, group, table->cpus);
    table->columns = ARENA_NEW(arena, struct column, table->cpus.count);
    table->column_count = columns_build(arena, table->schema, &table->cpus, table->by,
                                        table->columns, table->measurements->column_of);

    struct evaluator *const evaluator =
        evaluator_new(&scratch, table->measurements, table->by, table->column_count);

    for (size_t i = 0; i < group->shown_event_count; i++) {
        struct formula formula;
        const struct bound_metric metric = measurement_metric_of(group, &i, &formula);

        table->rows[ROW_EVENT][i] = evaluate_row(arena, evaluator, &metric);
        table->rows[ROW_EVENT][i].counter = group->events[i].counter;
        if (origin)
            complete_imported_row(table, from, to, &metric, &table->rows[ROW_EVENT][i]);
    }
    for (size_t i = 0; i < group->metric_count; i++) {
        table->rows[ROW_METRIC][i] = evaluate_row(arena, evaluator, &group->metrics[i]);
        if (origin)
            complete_imported_row(table, from, to, &group->metrics[i], &table->rows[ROW_METRIC][i]);
    }
    merge_variants(table);
    arena_free(&scratch);
    return table;
}

struct table *table_build(struct arena *arena, const struct snapshot *from,
                          const struct snapshot *to, const struct bound_group *group, enum by by)
{
    return build(arena, from, to, group, by, table_cpus_of_window(arena, from, to));
}

struct table *table_build_total(struct arena *arena, const struct snapshot *from,
                                const struct snapshot *to, const struct bound_group *group,
                                struct cpu_list cpus)
{
    return build(arena, from, to, group, BY_ALL, cpus);
}

bool table_is_of_regions(const struct table *table)
{
    return table->by == BY_REGION || table->region;
}

size_t table_leading_metrics(const struct table *table)
{
    const size_t count = table_is_of_regions(table) ? REGION_METRIC_COUNT : by_is_key(table->by);

    return MIN(table->row_count[ROW_METRIC], count);
}

size_t table_compared_columns(const struct table *table)
{
    size_t count = table->column_count;

    while (count && column_is_remainder(&table->columns[count - 1]))
        count--;
    return count;
}

size_t table_variant_at(const struct table *table, size_t metric, size_t column)
{
    const struct bound_group *const group = table->group;
    const struct cpu_list *const cpus = &table->columns[column].cpus;

    for (size_t it = metric; group->group->variant_count && cpus->count && it != NO_METRIC;
         it = group_next_variant(group->group, it))
        if (!bound_metric_obstacle(group, &group->metrics[it],
                                   table->schema->machine->cpus[*cpus->cpus].type))
            return it;
    return metric;
}

const double *table_inputs(struct arena *arena, const struct table *table, size_t metric,
                           size_t column)
{
    if (!table->measurements)
        return table->key_counts ? key_row_inputs(arena, table->key_counts, metric, column) : NULL;

    struct evaluator *const evaluator =
        evaluator_new(arena, table->measurements, table->by, table->column_count);

    evaluate_row(arena, evaluator, &table->group->metrics[metric]);
    return evaluator_inputs(evaluator, column);
}

bool table_row_has_source(const struct table *table, enum row_kind kind, size_t row,
                          const char *source)
{
    const struct bound_metric metric =
        kind == ROW_METRIC ? table->group->metrics[row]
                           : (struct bound_metric){.events = &row, .event_count = 1};

    for (size_t i = 0; i < metric.event_count; i++) {
        const struct channel *const channel =
            event_first_channel(table->schema, &table->group->events[metric.events[i]]);

        if (channel && channel->source && strcmp(channel->source, source) == 0)
            return true;
    }
    return false;
}

bool table_is_by_cpu(const struct table *table)
{
    return table->by == BY_CPU && schema_has_cpus(table->schema);
}

bool table_splits_domain(const struct table *table, enum domain domain)
{
    const struct machine *const machine = table->schema->machine;
    const struct cpuset measured = cpuset_from_list(&table->cpus);
    const struct cpuset others = cpuset_difference(&machine->online, &measured);
    struct cpuset instances = {0};

    CPUSET_EACH(cpu, &measured)
        cpuset_add(&instances, machine->cpus[cpu].instance[domain]);
    CPUSET_EACH(cpu, &others)
        if (cpuset_has(&instances, machine->cpus[cpu].instance[domain]))
            return true;
    return false;
}
