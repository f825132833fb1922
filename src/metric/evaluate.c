/*
 * A row is built in three steps: each measured CPU is given the column that it is folded into, or
 * the reason why it is left out; each input is folded; then the formula is applied. An event's row
 * is a metric whose formula is that event.
 */
#include "percore/metric/table.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "columns.h"
#include "imported.h"
#include "measurement.h"

#define NO_COLUMN SIZE_MAX
#define WINDOW_SLACK_S 0.02
#define WINDOW_SLACK_SHARE 0.25

/* One event, folded over the CPUs of a column. */
struct event_sum {
    double value, highest, enabled_s, running_s;
    double weight, weighted_sum;
    size_t count;
};

/* A column, or the Total, while a row is built. */
struct column_sum {
    size_t cpu_count;
    double online_cpus; /* fewer, if some were online for less time than others */
    double coverage;
    double longest_s, amount, amount_per_s; /* for `time` */
    struct event_sum event;
    double *inputs;
};

struct evaluator {
    struct arena *arena;
    struct table *table;
    const struct machine *machine;
    const struct cpu_list *measured;
    struct cpuset unmeasured;
    const size_t *column_of;

    /* By measured CPU. */
    struct measurement *presence;
    struct measurement **measurements; /* for each event */
    enum absence *left_out;
    size_t *summed_into;

    /* By domain instance. */
    size_t *owner;
    bool *marked;

    struct column_sum *sums; /* the Total comes last */
    double *inputs;
};

static uint32_t instance_of(const struct evaluator *evaluator, size_t index, enum domain domain)
{
    return evaluator->machine->cpus[evaluator->measured->cpus[index]].instance[domain];
}

static void clear_marks(struct evaluator *evaluator)
{
    memset(evaluator->marked, 0, evaluator->machine->cpu_limit * sizeof(bool));
}

/* Any other reason says more than that one of several CPUs or inputs is offline. */
static enum absence better_reason(enum absence known, enum absence other)
{
    return known == PRESENT || (known == ABSENT_OFFLINE && other != PRESENT) ? other : known;
}

/*
 * In a short interval, a source that is read seldom covers more time than the others. A CPU's own
 * count is complete, though, if it lacks only the time for which that CPU was offline.
 */
static bool windows_differ(const struct evaluator *evaluator, const struct bound_metric *metric,
                           size_t index)
{
    const struct measurement *const presence = &evaluator->presence[index];
    const double offline_s = presence->watched_s * (1 - presence->value);
    double shortest_s = INFINITY, longest_s = 0;

    for (size_t i = 0; i < metric->event_count; i++) {
        const struct measurement *const input = &evaluator->measurements[metric->events[i]][index];
        const bool is_own = evaluator->table->group->events[metric->events[i]].domain == DOMAIN_CPU;

        if (input->level)
            continue;
        shortest_s = fmin(shortest_s, input->watched_s + (is_own ? offline_s : 0));
        longest_s = fmax(longest_s, input->watched_s);
    }
    return longest_s > shortest_s + fmax(WINDOW_SLACK_S, shortest_s * WINDOW_SLACK_SHARE);
}

static void leave_out_incomplete_cpus(struct evaluator *evaluator,
                                      const struct bound_metric *metric)
{
    for (size_t i = 0; i < evaluator->measured->count; i++) {
        enum absence reason = metric->event_count ? PRESENT : evaluator->presence[i].absence;

        for (size_t j = 0; j < metric->event_count; j++)
            reason = better_reason(reason, evaluator->measurements[metric->events[j]][i].absence);
        evaluator->left_out[i] =
            !reason && metric->event_count > 1 && windows_differ(evaluator, metric, i)
                ? ABSENT_NOT_COUNTED
                : reason;
    }
}

/* A package's energy over the instructions of only some of its CPUs would mean nothing. */
static void leave_out_partial_domains(struct evaluator *evaluator, enum domain domain)
{
    clear_marks(evaluator);
    CPUSET_EACH(cpu, &evaluator->unmeasured)
        evaluator->marked[evaluator->machine->cpus[cpu].instance[domain]] = true;
    for (size_t i = 0; i < evaluator->measured->count; i++)
        if (evaluator->left_out[i] && evaluator->left_out[i] != ABSENT_OFFLINE)
            evaluator->marked[instance_of(evaluator, i, domain)] = true;
    for (size_t i = 0; i < evaluator->measured->count; i++)
        if (!evaluator->left_out[i] && evaluator->marked[instance_of(evaluator, i, domain)])
            evaluator->left_out[i] = ABSENT_UNDEFINED;
}

/* Sets the row's domain and scope, and leaves out the CPUs on which the metric has no value. */
static void choose_cpus(struct evaluator *evaluator, const struct bound_metric *metric,
                        struct row *row)
{
    const struct bound_event *const events = evaluator->table->group->events;
    enum domain narrowest = DOMAIN_MACHINE;
    uint32_t scopes = 0;

    row->scope = evaluator->table->schema->scope;
    for (size_t i = 0; i < metric->event_count; i++) {
        const struct bound_event *const event = &events[metric->events[i]];

        if (event->constant)
            continue;
        row->domain = MAX(row->domain, event->domain);
        narrowest = MIN(narrowest, event->domain);
        scopes |= 1U << event->scope;
        row->scope = event->scope;
    }
    leave_out_incomplete_cpus(evaluator, metric);
    if (narrowest < row->domain)
        leave_out_partial_domains(evaluator, row->domain);
    if (__builtin_popcount(scopes) <= 1)
        return;
    row->scope = evaluator->table->schema->scope;
    for (size_t i = 0; i < evaluator->measured->count; i++)
        evaluator->left_out[i] = better_reason(evaluator->left_out[i], ABSENT_UNDEFINED);
}

/* The CPUs of a domain are folded into its first column that has a value. What belongs to the
   whole machine has no first column. */
static void choose_columns(struct evaluator *evaluator, enum domain domain)
{
    const enum by by = evaluator->table->by;
    const bool total_only =
        by == BY_TYPE ? domain > DOMAIN_CORE : by != BY_ALL && domain == DOMAIN_MACHINE;

    for (size_t i = 0; i < evaluator->measured->count; i++)
        evaluator->owner[instance_of(evaluator, i, domain)] = NO_COLUMN;
    for (size_t i = 0; i < evaluator->measured->count; i++) {
        size_t *const owner = &evaluator->owner[instance_of(evaluator, i, domain)];

        if (!evaluator->left_out[i] && !total_only)
            *owner = MIN(*owner, evaluator->column_of[i]);
    }
    for (size_t i = 0; i < evaluator->measured->count; i++)
        evaluator->summed_into[i] = evaluator->owner[instance_of(evaluator, i, domain)];
}

static void add_measurement(struct column_sum *column, const struct measurement *measurement,
                            enum aggregation aggregation, double weight)
{
    struct event_sum *const event = &column->event;

    event->highest = event->count ? fmax(event->highest, measurement->value) : measurement->value;
    event->value =
        aggregation == AGGREGATE_MAX ? event->highest : event->value + measurement->value;
    event->weight += weight;
    event->weighted_sum += weight * measurement->value;
    event->count++;
    event->enabled_s += measurement->enabled_s;
    event->running_s += measurement->running_s;
    column->longest_s = fmax(column->longest_s, measurement->watched_s);
    if (!measurement->level && measurement->value != 0) {
        column->amount += fabs(measurement->value);
        column->amount_per_s += fabs(measurement->value) / measurement->watched_s;
    }
}

/* Folds each instance of the domain once, into its column and into the Total. `weights` may be
 * NULL. */
static void aggregate_event(struct evaluator *evaluator, const struct measurement *measurements,
                            const struct measurement *weights, enum domain domain,
                            enum aggregation aggregation)
{
    const size_t total = evaluator->table->column_count;

    clear_marks(evaluator);
    for (size_t column = 0; column <= total; column++)
        evaluator->sums[column].event = (struct event_sum){0};
    for (size_t i = 0; i < evaluator->measured->count; i++) {
        bool *const seen = &evaluator->marked[instance_of(evaluator, i, domain)];

        /* A sum that lacks a CPU on which it should have counted is an estimate. */
        if (evaluator->left_out[i] == ABSENT_NOT_COUNTED && domain == DOMAIN_CPU) {
            evaluator->sums[total].event.enabled_s += measurements[i].enabled_s;
            evaluator->sums[evaluator->column_of[i]].event.enabled_s += measurements[i].enabled_s;
        }
        if (evaluator->left_out[i] || *seen)
            continue;

        const double weight = weights ? weights[i].value : 0;

        *seen = true;
        add_measurement(&evaluator->sums[total], &measurements[i], aggregation, weight);
        if (evaluator->summed_into[i] != NO_COLUMN)
            add_measurement(&evaluator->sums[evaluator->summed_into[i]], &measurements[i],
                            aggregation, weight);
    }
}

static double aggregated_value(const struct event_sum *event, enum aggregation aggregation)
{
    if (aggregation == AGGREGATE_WEIGHTED && event->count > 1 && event->weight > 0)
        return event->weighted_sum / event->weight;
    if (aggregation == AGGREGATE_WEIGHTED || aggregation == AGGREGATE_MEAN)
        return event->value / (double)event->count;
    return aggregation == AGGREGATE_NONE && event->count > 1 ? NAN : event->value;
}

static void aggregate_inputs(struct evaluator *evaluator, const struct bound_metric *metric,
                             enum domain domain)
{
    const struct bound_group *const group = evaluator->table->group;
    const size_t total = evaluator->table->column_count;

    for (size_t column = 0; column <= total; column++)
        evaluator->sums[column] = (struct column_sum){
            .coverage = 1,
            .inputs = evaluator->inputs + column * (INPUT_FIRST_EVENT + group->event_count),
        };
    aggregate_event(evaluator, evaluator->presence, NULL, DOMAIN_CPU, AGGREGATE_SUM);
    for (struct column_sum *sum = evaluator->sums; sum <= evaluator->sums + total; sum++) {
        sum->cpu_count = sum->event.count;
        sum->online_cpus = domain == DOMAIN_CPU && sum->event.highest > 0
                               ? sum->event.value / sum->event.highest
                               : (double)sum->cpu_count;
        sum->amount = sum->amount_per_s = 0;
        if (metric->event_count)
            sum->longest_s = 0;
    }
    for (size_t i = 0; i < metric->event_count; i++) {
        const size_t index = metric->events[i];
        const struct bound_event *const event = &group->events[index];

        aggregate_event(evaluator, evaluator->measurements[index],
                        i + 1 < metric->event_count ? evaluator->measurements[metric->events[i + 1]]
                                                    : NULL,
                        event->constant ? DOMAIN_CPU : event->domain, event->aggregation);
        for (struct column_sum *sum = evaluator->sums; sum <= evaluator->sums + total; sum++) {
            sum->inputs[INPUT_FIRST_EVENT + index] =
                aggregated_value(&sum->event, event->aggregation);
            if (sum->event.enabled_s > 0)
                sum->coverage = fmin(sum->coverage, sum->event.running_s / sum->event.enabled_s);
        }
    }
}

static struct cell apply_formula(const struct schema *schema, const struct formula *formula,
                                 struct column_sum *sum)
{
    /* CPUs are read one after another. This mean of their windows makes rates add up exactly,
       which they must not where a CPU had its rate for only part of the time. */
    const bool adds_up = sum->amount != 0 && sum->online_cpus == (double)sum->cpu_count;

    sum->inputs[INPUT_TIME] = adds_up ? sum->amount / sum->amount_per_s : sum->longest_s;
    sum->inputs[INPUT_CPUS] = schema_has_cpus(schema) ? sum->online_cpus : NAN;
    if (!schema_has_time(schema))
        sum->inputs[INPUT_TIME] = NAN;

    const double value = formula_evaluate(formula, sum->inputs);

    if (!isfinite(value))
        return (struct cell){.absence = formula_rejects_counts(formula, sum->inputs)
                                            ? ABSENT_NOT_COUNTED
                                            : ABSENT_UNDEFINED};
    return (struct cell){.value = value, .coverage = sum->coverage};
}

static struct row build_row(struct evaluator *evaluator, const struct bound_metric *metric,
                            const char *counter)
{
    const size_t column_count = evaluator->table->column_count;
    struct row row = {
        .name = metric->name,
        .label = metric->label,
        .counter = counter,
        .cells = ARENA_NEW(evaluator->arena, struct cell, column_count),
    };
    struct cell *const total = &row.stats[STAT_TOTAL];

    total->absence = ABSENT_OFFLINE; /* until a CPU has a value or a better reason */
    choose_cpus(evaluator, metric, &row);
    choose_columns(evaluator, row.domain);
    aggregate_inputs(evaluator, metric, row.domain);
    for (size_t i = 0; i < evaluator->measured->count; i++) {
        struct cell *const cell = &row.cells[evaluator->column_of[i]];

        cell->absence = better_reason(cell->absence, evaluator->left_out[i] ?: ABSENT_SHARED);
        total->absence = better_reason(total->absence, evaluator->left_out[i]);
    }
    for (size_t column = 0; column <= column_count; column++)
        if (evaluator->sums[column].cpu_count)
            *(column < column_count ? &row.cells[column] : total) =
                apply_formula(evaluator->table->schema, metric->formula, &evaluator->sums[column]);
    row_summarise_columns(&row, column_count);
    return row;
}

static struct evaluator start_evaluator(struct arena *arena, struct arena *scratch,
                                        struct table *table)
{
    const struct schema *const schema = table->schema;
    const size_t event_count = table->group->event_count;
    const struct cpuset measured = cpuset_from_list(&table->cpus);
    struct evaluator evaluator = {
        .arena = arena,
        .table = table,
        .machine = schema->machine,
        .measured = &table->cpus,
        .unmeasured = cpuset_difference(&schema->machine->online, &measured),
        .column_of = columns_build(arena, table),
        .presence = table->measurements[event_count],
        .measurements = table->measurements,
        .left_out = ARENA_NEW(scratch, enum absence, table->cpus.count),
        .summed_into = ARENA_NEW(scratch, size_t, table->cpus.count),
        .owner = ARENA_NEW(scratch, size_t, schema->machine->cpu_limit),
        .marked = ARENA_NEW(scratch, bool, schema->machine->cpu_limit),
    };

    evaluator.sums = ARENA_NEW(scratch, struct column_sum, table->column_count + 1);
    evaluator.inputs =
        ARENA_NEW(scratch, double, (table->column_count + 1) * (INPUT_FIRST_EVENT + event_count));
    return evaluator;
}

struct table *table_build(struct arena *arena, const struct snapshot *from,
                          const struct snapshot *to, const struct bound_group *group, enum by by)
{
    struct table *const table = ARENA_NEW(arena, struct table, 1);
    const struct origin *const origin = to->schema->origin;
    struct arena scratch = {0};

    if (origin && !origin->supports_by[by])
        by = origin->finest;
    if (by != BY_CPU && !columns_choose_cpus(&scratch, from, to, by).count)
        by = BY_CPU; /* none has been online, so where they belong is not known */
    *table = (struct table){
        .schema = to->schema,
        .group = group,
        .by = by,
        .from_ns = from->time_ns,
        .to_ns = to->time_ns,
        .run_count = 1,
        .cpus = columns_choose_cpus(arena, from, to, by),
        .rows = {ARENA_NEW(arena, struct row, group->event_count),
                 ARENA_NEW(arena, struct row, group->metric_count)},
        .row_count = {group->shown_event_count, group->metric_count},
        .measurements = ARENA_NEW(arena, struct measurement *, group->event_count + 1),
    };
    for (size_t i = 0; i <= group->event_count; i++) /* the last tells which CPUs were online */
        table->measurements[i] = measurements_take(
            arena, from, to, &table->cpus, i < group->event_count ? &group->events[i] : NULL);

    struct evaluator evaluator = start_evaluator(arena, &scratch, table);

    for (size_t i = 0; i < group->shown_event_count; i++) {
        const struct formula event = {.kind = FORMULA_INPUT, .input = INPUT_FIRST_EVENT + i};
        const struct bound_metric metric = {
            group->events[i].name, &event, &i, 1, {group->events[i].name, group->events[i].unit}};

        table->rows[ROW_EVENT][i] = build_row(&evaluator, &metric, group->events[i].counter);
    }
    for (size_t i = 0; i < group->metric_count; i++)
        table->rows[ROW_METRIC][i] = build_row(&evaluator, &group->metrics[i], "");
    if (origin)
        imported_complete(table, from, to);
    arena_free(&scratch);
    return table;
}

const double *table_inputs(struct arena *arena, const struct table *table, size_t metric,
                           size_t column)
{
    struct arena scratch = {0};
    struct table copy = *table;
    struct evaluator evaluator = start_evaluator(&scratch, &scratch, &copy);
    const struct column_sum *const sum = &evaluator.sums[column];
    const double *inputs = NULL;

    build_row(&evaluator, &table->group->metrics[metric], "");
    if (sum->cpu_count)
        inputs = ARENA_COPY(arena, sum->inputs, INPUT_FIRST_EVENT + table->group->event_count);
    arena_free(&scratch);
    return inputs;
}
