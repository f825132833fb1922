/*
 * A row is computed in three steps. Each CPU is assigned to a column, or left out with a reason.
 * Each event is aggregated over the CPUs of each column. Then the formula is applied.
 */
#include "evaluate.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define NO_COLUMN SIZE_MAX
/* The times that the events of a metric cover may differ by the larger of these. */
#define WINDOW_SLACK_S 0.02
#define WINDOW_SLACK_SHARE 0.25

/* One event, aggregated over the CPUs of a column. */
struct event_sum {
    double value, highest, enabled_s, running_s;
    double weight, weighted_sum;
    size_t count;
};

/* A column, or the Total, while a row is computed. */
struct column_sum {
    size_t cpu_count;
    double online_cpus; /* Below cpu_count if some CPUs were online for less time than others. */
    double coverage;
    double longest_s, amount, amount_per_s; /* These give the formula's `time`. */
    struct event_sum event;
    double *inputs;
};

struct evaluator {
    struct measurements measured;
    enum by by;
    size_t column_count;
    struct cpuset unmeasured;
    enum domain domain;      /* That of the current row. */
    enum absence *left_out;  /* By measured CPU: why it is left out of the row, or PRESENT. */
    size_t *owner;           /* By domain instance: the column that gets its value. */
    bool *marked;            /* By domain instance. */
    struct column_sum *sums; /* By column, and then the Total. */
};

struct evaluator *evaluator_new(struct arena *scratch, const struct measurements *measurements,
                                enum by by, size_t column_count)
{
    const struct machine *const machine = measurements->schema->machine;
    const struct cpuset cpus = cpuset_from_list(&measurements->cpus);
    const struct evaluator evaluator = {
        .measured = *measurements,
        .by = by,
        .column_count = column_count,
        .unmeasured = cpuset_difference(&machine->online, &cpus),
        .left_out = ARENA_NEW(scratch, enum absence, measurements->cpus.count),
        .owner = ARENA_NEW(scratch, size_t, machine->cpu_limit),
        .marked = ARENA_NEW(scratch, bool, machine->cpu_limit),
        .sums = ARENA_NEW(scratch, struct column_sum, column_count + 1),
    };

    for (size_t column = 0; column <= column_count; column++)
        evaluator.sums[column].inputs =
            ARENA_NEW(scratch, double, INPUT_FIRST_EVENT + measurements->group->event_count);
    return ARENA_COPY(scratch, &evaluator, 1);
}

static uint32_t instance_of(const struct measurements *measured, size_t index, enum domain domain)
{
    return measured->schema->machine->cpus[measured->cpus.cpus[index]].instance[domain];
}

static bool *clear_marks(struct evaluator *evaluator)
{
    return memset(evaluator->marked, 0,
                  evaluator->measured.schema->machine->cpu_limit * sizeof(bool));
}

/* Keeps the first reason for an absence, except that any other replaces "offline". */
static enum absence better_reason(enum absence known, enum absence other)
{
    return known == PRESENT || (known == ABSENT_OFFLINE && other != PRESENT) ? other : known;
}

/*
 * Whether a metric's events cover different times on a CPU, as in a short interval with a source
 * that is seldom read. A CPU's own event is not blamed for the time that the CPU was offline.
 */
static bool windows_differ(const struct measurements *measured, const struct bound_metric *metric,
                           size_t index)
{
    const struct measurement *const presence = &measured->presence[index];
    const double offline_s = presence->watched_s * (1 - presence->value);
    double shortest_s = INFINITY, longest_s = 0;

    for (size_t i = 0; i < metric->event_count; i++) {
        const struct measurement *const input = &measured->of_event[metric->events[i]][index];
        const bool is_own = measured->group->events[metric->events[i]].domain == DOMAIN_CPU;

        if (input->level)
            continue;
        shortest_s = fmin(shortest_s, input->watched_s + (is_own ? offline_s : 0));
        longest_s = fmax(longest_s, input->watched_s);
    }
    return longest_s > shortest_s + fmax(WINDOW_SLACK_S, shortest_s * WINDOW_SLACK_SHARE);
}

static enum absence absence_on_cpu(const struct measurements *measured,
                                   const struct bound_metric *metric, size_t index)
{
    enum absence reason = metric->event_count ? PRESENT : measured->presence[index].absence;

    for (size_t i = 0; i < metric->event_count; i++)
        reason = better_reason(reason, measured->of_event[metric->events[i]][index].absence);
    if (!reason && metric->event_count > 1 && windows_differ(measured, metric, index))
        return ABSENT_NOT_COUNTED;
    return reason;
}

/* A package's energy over the instructions of only some of its CPUs would mean nothing. */
static void leave_out_partial_domains(struct evaluator *evaluator, enum domain domain)
{
    const struct measurements *const measured = &evaluator->measured;
    bool *const is_partial = clear_marks(evaluator);

    CPUSET_EACH(cpu, &evaluator->unmeasured)
        is_partial[measured->schema->machine->cpus[cpu].instance[domain]] = true;
    for (size_t i = 0; i < measured->cpus.count; i++)
        if (evaluator->left_out[i] && evaluator->left_out[i] != ABSENT_OFFLINE)
            is_partial[instance_of(measured, i, domain)] = true;
    for (size_t i = 0; i < measured->cpus.count; i++)
        if (!evaluator->left_out[i] && is_partial[instance_of(measured, i, domain)])
            evaluator->left_out[i] = ABSENT_UNDEFINED;
}

bool metric_mixes_scopes(const struct bound_group *group, const struct bound_metric *metric)
{
    uint32_t scopes = 0;

    for (size_t i = 0; i < metric->event_count; i++)
        if (!group->events[metric->events[i]].constant)
            scopes |= IN_SCOPE(group->events[metric->events[i]].scope);
    return __builtin_popcount(scopes) > 1;
}

/* Sets the row's domain and scope, and leaves out the CPUs on which the metric has no value. */
static void choose_cpus(struct evaluator *evaluator, const struct bound_metric *metric,
                        struct row *row)
{
    const struct measurements *const measured = &evaluator->measured;
    const bool mixes_scopes = metric_mixes_scopes(measured->group, metric);
    enum domain narrowest = DOMAIN_MACHINE;

    row->scope = measured->schema->scope;
    for (size_t i = 0; i < metric->event_count; i++) {
        const struct bound_event *const event = &measured->group->events[metric->events[i]];

        if (event->constant)
            continue;
        row->domain = MAX(row->domain, event->domain);
        narrowest = MIN(narrowest, event->domain);
        if (!mixes_scopes)
            row->scope = event->scope;
    }
    for (size_t i = 0; i < measured->cpus.count; i++)
        evaluator->left_out[i] = better_reason(absence_on_cpu(measured, metric, i),
                                               mixes_scopes ? ABSENT_UNDEFINED : PRESENT);
    if (narrowest < row->domain)
        leave_out_partial_domains(evaluator, row->domain);
    evaluator->domain = row->domain;
}

static size_t *owner_of(const struct evaluator *evaluator, size_t index)
{
    return &evaluator->owner[instance_of(&evaluator->measured, index, evaluator->domain)];
}

/*
 * A value that CPUs share, such as a package's, goes to the first of their columns that has a
 * value. What belongs to the whole machine, or to several core types, goes only to the Total.
 */
static void choose_columns(struct evaluator *evaluator)
{
    const struct measurements *const measured = &evaluator->measured;
    const bool total_only = evaluator->by == BY_TYPE
                                ? evaluator->domain > DOMAIN_CORE
                                : evaluator->by != BY_ALL && evaluator->domain == DOMAIN_MACHINE;

    for (size_t i = 0; i < measured->cpus.count; i++)
        *owner_of(evaluator, i) = NO_COLUMN;
    for (size_t i = 0; i < measured->cpus.count && !total_only; i++)
        if (!evaluator->left_out[i] && measured->column_of[i] < *owner_of(evaluator, i))
            *owner_of(evaluator, i) = measured->column_of[i];
}

static void add_measurement(struct column_sum *column, const struct measurement *measurement,
                            double weight)
{
    struct event_sum *const event = &column->event;

    event->highest = event->count ? fmax(event->highest, measurement->value) : measurement->value;
    event->value += measurement->value;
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

/* Adds each instance of the event's domain to its column and the Total. `weights` may be NULL. */
static void aggregate_event(struct evaluator *evaluator, const struct measurement *values,
                            const struct measurement *weights, enum domain domain)
{
    const struct measurements *const measured = &evaluator->measured;
    struct column_sum *const sums = evaluator->sums, *const total = sums + evaluator->column_count;
    bool *const is_added = clear_marks(evaluator);

    for (struct column_sum *sum = sums; sum <= total; sum++)
        sum->event = (struct event_sum){0};
    for (size_t i = 0; i < measured->cpus.count; i++) {
        const uint32_t instance = instance_of(measured, i, domain);
        const size_t column = *owner_of(evaluator, i);
        const double weight = weights ? weights[i].value : 0;

        /* A CPU that should have counted, but did not, lowers the coverage of the sum. */
        if (evaluator->left_out[i] == ABSENT_NOT_COUNTED && domain == DOMAIN_CPU) {
            total->event.enabled_s += values[i].enabled_s;
            sums[measured->column_of[i]].event.enabled_s += values[i].enabled_s;
        }
        if (evaluator->left_out[i] || is_added[instance])
            continue;
        is_added[instance] = true;
        add_measurement(total, &values[i], weight);
        if (column != NO_COLUMN)
            add_measurement(&sums[column], &values[i], weight);
    }
}

static double aggregated_value(const struct event_sum *event, enum aggregation aggregation)
{
    if (aggregation == AGGREGATE_MAX)
        return event->highest;
    if (aggregation == AGGREGATE_WEIGHTED && event->count > 1 && event->weight > 0)
        return event->weighted_sum / event->weight;
    if (aggregation == AGGREGATE_WEIGHTED || aggregation == AGGREGATE_MEAN)
        return event->value / (double)event->count;
    return aggregation == AGGREGATE_NONE && event->count > 1 ? NAN : event->value;
}

static void aggregate_inputs(struct evaluator *evaluator, const struct bound_metric *metric)
{
    const struct measurements *const measured = &evaluator->measured;
    struct column_sum *const total = evaluator->sums + evaluator->column_count;

    for (struct column_sum *sum = evaluator->sums; sum <= total; sum++)
        *sum = (struct column_sum){.coverage = 1, .inputs = sum->inputs};
    aggregate_event(evaluator, measured->presence, NULL, DOMAIN_CPU);
    for (struct column_sum *sum = evaluator->sums; sum <= total; sum++) {
        sum->cpu_count = sum->event.count;
        sum->online_cpus = evaluator->domain == DOMAIN_CPU && sum->event.highest > 0
                               ? sum->event.value / sum->event.highest
                               : (double)sum->cpu_count;
        sum->amount = sum->amount_per_s = 0;
        if (metric->event_count)
            sum->longest_s = 0;
    }
    for (size_t i = 0; i < metric->event_count; i++) {
        const size_t index = metric->events[i];
        const struct bound_event *const event = &measured->group->events[index];
        const struct measurement *const weights =
            i + 1 < metric->event_count ? measured->of_event[metric->events[i + 1]] : NULL;

        aggregate_event(evaluator, measured->of_event[index], weights,
                        event->constant ? DOMAIN_CPU : event->domain);
        for (struct column_sum *sum = evaluator->sums; sum <= total; sum++) {
            sum->inputs[INPUT_FIRST_EVENT + index] =
                aggregated_value(&sum->event, event->aggregation);
            if (sum->event.enabled_s > 0)
                sum->coverage = fmin(sum->coverage, sum->event.running_s / sum->event.enabled_s);
        }
    }
}

/*
 * CPUs are read one after another, so their windows differ slightly. `time` is chosen so that the
 * column's rate is the sum of its CPUs' rates. If a CPU was partly offline, it is the longest
 * window.
 */
static struct cell apply_formula(const struct schema *schema, const struct formula *formula,
                                 struct column_sum *sum)
{
    const bool adds_up = sum->amount != 0 && sum->online_cpus == (double)sum->cpu_count;
    const double time_s = adds_up ? sum->amount / sum->amount_per_s : sum->longest_s;

    sum->inputs[INPUT_TIME] = schema_has_time(schema) ? time_s : NAN;
    sum->inputs[INPUT_CPUS] = schema_has_cpus(schema) ? sum->online_cpus : NAN;
    return measurement_apply(formula, sum->inputs, sum->coverage);
}

struct row evaluate_row(struct arena *arena, struct evaluator *evaluator,
                        const struct bound_metric *metric)
{
    const struct measurements *const measured = &evaluator->measured;
    const size_t column_count = evaluator->column_count;
    struct row row = {.name = metric->name, .counter = "", .label = metric->label};
    struct cell *const total = &row.stats[STAT_TOTAL];

    row.cells = ARENA_NEW(arena, struct cell, column_count);
    total->absence = ABSENT_OFFLINE; /* This stays if no CPU has a value or a better reason. */
    choose_cpus(evaluator, metric, &row);
    choose_columns(evaluator);
    aggregate_inputs(evaluator, metric);
    for (size_t i = 0; i < measured->cpus.count; i++) {
        struct cell *const cell = &row.cells[measured->column_of[i]];

        cell->absence = better_reason(cell->absence, evaluator->left_out[i] ?: ABSENT_SHARED);
        total->absence = better_reason(total->absence, evaluator->left_out[i]);
    }
    for (size_t column = 0; column <= column_count; column++)
        if (evaluator->sums[column].cpu_count)
            *(column < column_count ? &row.cells[column] : total) =
                apply_formula(measured->schema, metric->formula, &evaluator->sums[column]);
    row_summarise_columns(&row, column_count);
    return row;
}

const double *evaluator_inputs(const struct evaluator *evaluator, size_t column)
{
    return evaluator->sums[column].cpu_count ? evaluator->sums[column].inputs : NULL;
}
