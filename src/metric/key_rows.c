/* A column's inputs are summed over the core types that have them all. */
#include "key_rows.h"

#include <math.h>
#include <sys/param.h>

#include "keys/sampling_error.h"
#include "measurement.h"

/* A ratio needs this much time that a timer sampled, or that multiplexed counters ran. */
#define LEAST_SAMPLED_NS (10 * NS_PER_MS)
#define LEAST_MULTIPLEXED_NS NS_PER_MS
/* A Total of the CPUs counts only if their window has about the length of the breakdown. */
#define LEAST_OVERLAP 0.75
#define MOST_MULTIPLEXED_COVERAGE 0.9
/* A function's ratio may have this standard error, for which two events need 50 samples each. */
#define MOST_RATIO_ERROR 0.2

/* The inputs of a row in one column. The amounts are in the unit of the basis. */
struct input_sum {
    double *inputs;
    uint64_t basis, used, covered;
    uint32_t estimates;
    double cgroup_coverage;
    enum absence reason; /* why a part of the basis is not used */
    enum absence absence;
    const struct tally *tallies; /* NULL for a key that counted nothing */
};

struct row_plan {
    struct arena *scratch;
    const struct key_counts *counts;
    const struct bound_metric *metric;
    struct metric_terms terms;
    double *constants;    /* the inputs before any count is added */
    enum absence absence; /* of a constant */
    bool is_of_total;
};

static struct cell total_of_cpus(const struct key_counts *counts, enum row_kind kind,
                                 struct key_row row)
{
    /* What the CPUs counted is not the Total of only some of those who ran there. */
    if (counts->is_in_region || (counts->is_sampled && !counts->is_whole))
        return (struct cell){.absence = ABSENT_SHARED};
    if (row.of_cpus == NOT_IN_GROUP ||
        (row.attribution == ATTRIBUTION_UNTRACKED && !counts->is_whole))
        return (struct cell){.absence = row.attribution == ATTRIBUTION_CGROUP ? ABSENT_UNDEFINED
                                                                              : ABSENT_NOT_COUNTED};

    struct cell total = counts->rows_of_cpus[kind][row.of_cpus].stats[STAT_TOTAL];
    const double overlap = (double)MIN(counts->length_ns, counts->length_of_cpus_ns) /
                           (double)MAX(counts->length_ns, counts->length_of_cpus_ns);

    if (overlap < LEAST_OVERLAP)
        return (struct cell){.absence = total.absence ?: ABSENT_NOT_COUNTED};
    total.coverage *= overlap;
    return total;
}

static size_t input_count(const struct key_counts *counts)
{
    return INPUT_FIRST_EVENT + counts->group->bound.event_count;
}

static struct row_plan plan_row(struct arena *scratch, const struct key_counts *counts,
                                const struct bound_metric *metric)
{
    const struct key_group *const group = counts->group;
    struct row_plan plan = {
        scratch, counts, metric,
        terms_of_metric(scratch, counts->schema, group, &counts->layout, metric),
        .constants = ARENA_NEW(scratch, double, input_count(counts))};

    plan.constants[INPUT_TIME] = seconds_from_ns(counts->watched_ns);
    plan.constants[INPUT_CPUS] = (double)counts->cpu_count;
    for (size_t n = 0; n < metric->event_count; n++) {
        const size_t *const it = &metric->events[n];

        if (!group->bound.events[*it].constant)
            continue;

        const struct cell constant =
            counts->rows_of_cpus[ROW_EVENT][group->events[*it].row.of_cpus].stats[STAT_TOTAL];

        plan.constants[INPUT_FIRST_EVENT + *it] = constant.value;
        plan.absence = plan.absence ?: constant.absence ? ABSENT_NOT_COUNTED : PRESENT;
    }
    return plan;
}

/* Starts a sum. `inputs` is reused if it is not NULL. */
static struct input_sum empty_sum(const struct row_plan *plan, double *inputs)
{
    inputs = inputs ?: ARENA_COPY(plan->scratch, plan->constants, input_count(plan->counts));
    for (size_t i = 0; i < plan->metric->event_count; i++)
        inputs[INPUT_FIRST_EVENT + plan->metric->events[i]] =
            plan->constants[INPUT_FIRST_EVENT + plan->metric->events[i]];
    return (struct input_sum){inputs, .cgroup_coverage = 1, .absence = plan->absence};
}

/* Inputs that stand for different parts of a key's time are cut down to the smallest part. */
static void add_type(struct input_sum *sum, const struct type_terms *type,
                     const struct tally *tallies, bool is_idle)
{
    const uint64_t basis = tallies[0].basis;
    uint64_t reached = type->absence ? 0 : basis, covered = reached;
    bool has_terms = type->absence;

    for (size_t n = 0; n < type->count; n++) {
        const struct input_term *const it = &type->terms[n];

        if (is_idle && it->is_zero_in_idle)
            continue;
        has_terms = true;
        reached = MIN(reached, tallies[it->slot].reached);
        covered = MIN(covered, tallies[it->slot].covered);
    }
    if (!has_terms)
        return;
    sum->basis += basis;
    if (basis && !reached)
        sum->reason = sum->reason ?: type->absence ?: ABSENT_NOT_COUNTED;
    if (type->absence || (basis && !reached))
        return;
    sum->used += reached;
    sum->covered += covered;
    for (size_t n = 0; n < type->count; n++) {
        const struct input_term *const it = &type->terms[n];
        const struct tally *const tally = &tallies[it->slot];
        const double part = tally->reached > reached ? (double)reached / (double)tally->reached : 1;

        if (is_idle && it->is_zero_in_idle)
            continue;
        sum->inputs[it->input] += it->weight * measurement_scaled(tally->count * part, it->scale);
        sum->estimates |= tally->estimates | (tally->is_scaled ? ESTIMATE_INCOMPLETE : 0);
    }
}

static void add_cgroup(const struct row_plan *plan, struct input_sum *sum,
                       const struct folded_key *key)
{
    const struct key_counts *const counts = plan->counts;

    for (size_t i = 0; i < plan->metric->event_count; i++) {
        const size_t index = plan->metric->events[i];
        const struct key_event *const event = &counts->group->events[index];

        if (event->row.attribution != ATTRIBUTION_CGROUP)
            continue;

        const struct cgroup_value value =
            cgroup_value_of(&counts->cgroups, key, event->quantity, counts->watched_ns);

        sum->absence = sum->absence ?: value.absence;
        sum->inputs[INPUT_FIRST_EVENT + index] = measurement_scaled(value.count, event->scale);
        sum->cgroup_coverage = fmin(sum->cgroup_coverage, value.coverage);
    }
}

/* A key's inputs share their mean factor, which keeps the ratio of events counted together. */
static void calibrate(const struct row_plan *plan, struct input_sum *sum)
{
    const struct bound_metric *const metric = plan->metric;
    const double *const factors = plan->counts->factors;
    double factor_sum = 0, count = 0;

    for (size_t i = 0; i < metric->event_count; i++) {
        factor_sum += factors[metric->events[i]];
        count += factors[metric->events[i]] > 0;
    }
    for (const size_t *it = metric->events; it < metric->events + metric->event_count; it++)
        if (factors[*it] > 0)
            sum->inputs[INPUT_FIRST_EVENT + *it] *=
                plan->is_of_total ? factors[*it] : factor_sum / count;
    sum->estimates |= count > 0 ? ESTIMATE_INCOMPLETE : 0;
}

static struct input_sum sum_column(const struct row_plan *plan, const struct key_column *column,
                                   double *inputs)
{
    const struct tally_layout *const layout = &plan->counts->layout;
    struct input_sum sum = empty_sum(plan, inputs);

    sum.tallies = column->tallies;
    if (plan->counts->is_of_regions)
        sum.inputs[INPUT_TIME] = seconds_from_ns(column->elapsed_ns);
    for (size_t type = 0; type < layout->machine->core_type_count; type++)
        add_type(&sum, &plan->terms.types[type], column->tallies + type * layout->slot_count,
                 column->key.key.kind == KEY_IDLE);
    if (plan->counts->factors)
        calibrate(plan, &sum);
    add_cgroup(plan, &sum, &column->key);
    return sum;
}

static enum absence absence_of_sum(const struct input_sum *sum)
{
    return sum->absence ?: sum->basis && !sum->used ? sum->reason : PRESENT;
}

/* Multiplies the counts among the inputs, and returns how many there are. */
static size_t scale_counts(const struct row_plan *plan, double *inputs, double factor)
{
    size_t count = 0;

    for (size_t i = 0; i < plan->metric->event_count; i++) {
        if (event_is_tallied(plan->counts->group, plan->metric->events[i])) {
            inputs[INPUT_FIRST_EVENT + plan->metric->events[i]] *= factor;
            count++;
        }
    }
    return count;
}

/* A formula does not say whether it is a ratio, but a ratio stays when all counts double. */
static bool is_ratio(const struct row_plan *plan, double *inputs, double value)
{
    const size_t count = scale_counts(plan, inputs, 2);
    const double doubled = formula_evaluate(plan->metric->formula, inputs);

    scale_counts(plan, inputs, 0.5);
    return count > 1 && fabs(doubled - value) <= fabs(value) / 4;
}

static bool rests_on_little(const struct input_sum *sum)
{
    return ((sum->estimates & ESTIMATE_SAMPLED) && sum->covered < LEAST_SAMPLED_NS) ||
           (sum->covered < LEAST_MULTIPLEXED_NS && sum->covered < sum->used / 2);
}

/* A function's counts are shares of what the CPUs counted, so they have that coverage. */
static double coverage_of_cpus(const struct row_plan *plan)
{
    const struct key_counts *const counts = plan->counts;
    double coverage = 1;

    for (size_t i = 0; i < plan->metric->event_count; i++) {
        const struct key_event *const event = &counts->group->events[plan->metric->events[i]];

        if (event->quantity != KEY_QUANTITY_COUNT || event->row.of_cpus == NOT_IN_GROUP)
            continue;

        const struct cell *const total =
            &counts->rows_of_cpus[ROW_EVENT][event->row.of_cpus].stats[STAT_TOTAL];

        coverage = total->absence ? coverage : fmin(coverage, total->coverage);
    }
    return coverage;
}

/*
 * Adds the samples and the error to a function's cell, and takes away a value that is too unsure.
 */
static struct cell judge_samples(const struct row_plan *plan, const struct input_sum *sum,
                                 struct cell cell)
{
    const struct key_counts *const counts = plan->counts;
    const struct sampled_inputs sampled = {&counts->layout, &plan->terms, sum->tallies,
                                           counts->all_keys};
    const struct sampling_error error = sampling_error_of(&sampled, plan->metric, sum->inputs);
    const bool is_counted = plan->is_of_total && counts->is_whole;

    cell.samples = error.samples;
    cell.spread = is_counted ? 0 : error.fraction;
    cell.coverage = fmin(cell.coverage, coverage_of_cpus(plan));

    /* Without a sample, 0/0 stands only for counts that are too small to be seen. */
    const bool is_unsure = cell.absence
                               ? !error.samples && !is_counted
                               : cell.spread > MOST_RATIO_ERROR &&
                                     (error.is_fragile || is_ratio(plan, sum->inputs, cell.value));

    cell.absence = is_unsure ? ABSENT_NOT_COUNTED : cell.absence;
    return cell;
}

static struct cell cell_of(const struct row_plan *plan, const struct input_sum *sum)
{
    const struct key_counts *const counts = plan->counts;

    if (absence_of_sum(sum))
        return (struct cell){.absence = absence_of_sum(sum)};

    struct cell cell =
        measurement_apply(plan->metric->formula, sum->inputs,
                          sum->basis ? (double)sum->covered / (double)sum->basis : 1);

    if (!cell.absence && counts->is_timed && rests_on_little(sum) &&
        is_ratio(plan, sum->inputs, cell.value))
        cell = (struct cell){.absence = ABSENT_NOT_COUNTED};
    if (counts->watched_ns < counts->length_ns)
        cell.coverage *= (double)counts->watched_ns / (double)counts->length_ns;
    cell.coverage = fmin(fmin(cell.coverage, sum->cgroup_coverage),
                         sum->estimates ? COVERAGE_OF_A_KEY_ESTIMATE : 1);
    return counts->is_sampled && sum->tallies ? judge_samples(plan, sum, cell) : cell;
}

static void add_idle(const struct row_plan *plan, struct input_sum *total,
                     const struct key_column *idle)
{
    const struct input_sum sum = sum_column(plan, idle, NULL);

    /* Cycles over task.time would grow with the cycles of idle CPUs, which have no such time. */
    if (absence_of_sum(&sum) || (plan->terms.has_zero_in_idle && cell_of(plan, &sum).absence)) {
        total->estimates |= absence_of_sum(&sum) ? ESTIMATE_INCOMPLETE : 0;
        return;
    }
    total->basis += sum.basis;
    total->used += sum.used;
    total->covered += sum.covered;
    total->estimates |= sum.estimates;
    for (size_t i = 0; i < plan->metric->event_count; i++)
        if (event_is_tallied(plan->counts->group, plan->metric->events[i]))
            total->inputs[INPUT_FIRST_EVENT + plan->metric->events[i]] +=
                sum.inputs[INPUT_FIRST_EVENT + plan->metric->events[i]];
}

static struct input_sum sum_total(struct row_plan plan)
{
    plan.is_of_total = true;

    const struct key_counts *const counts = plan.counts;
    const struct key_column all = {{.key.kind = KEY_OTHER}, counts->all_keys, counts->elapsed_ns};
    const size_t count = counts->column_count;
    struct input_sum total = sum_column(&plan, &all, NULL);

    if (counts->lacks_total && plan.metric->event_count)
        total.absence = ABSENT_NOT_COUNTED;
    if (count && counts->columns[count - 1].key.key.kind == KEY_IDLE)
        add_idle(&plan, &total, &counts->columns[count - 1]);
    return total;
}

static struct cell total_cell(struct row_plan plan)
{
    const struct input_sum sum = sum_total(plan);

    plan.is_of_total = true;
    return cell_of(&plan, &sum);
}

static void fill_row(struct row *row, const struct key_counts *counts,
                     const struct bound_metric *metric, enum row_kind kind, struct key_row key)
{
    struct cell *const total = &row->stats[STAT_TOTAL];

    if (key.attribution != ATTRIBUTION_OWN)
        *total = total_of_cpus(counts, kind, key);
    if (key.attribution == ATTRIBUTION_NONE ||
        (key.attribution != ATTRIBUTION_OWN && !total->absence &&
         (key.attribution == ATTRIBUTION_CGROUP || counts->is_of_regions))) {
        row->domain = counts->rows_of_cpus[kind][key.of_cpus].domain;
        row->scope = counts->rows_of_cpus[kind][key.of_cpus].scope;
    }
    if (key.attribution > ATTRIBUTION_CGROUP) {
        row->unseen.absence = total->absence
                                  ?: key.attribution == ATTRIBUTION_NONE ? ABSENT_SHARED
                                                                         : ABSENT_NOT_COUNTED;
        for (size_t i = 0; i < counts->column_count; i++)
            row->cells[i] = row->unseen;
        return;
    }

    struct arena scratch = {0};
    const struct row_plan plan = plan_row(&scratch, counts, metric);
    struct input_sum sum = {0};

    for (size_t i = 0; i < counts->column_count; i++) {
        sum = sum_column(&plan, &counts->columns[i], sum.inputs);
        row->cells[i] = cell_of(&plan, &sum);
    }
    row->unseen = (struct cell){.absence = ABSENT_UNDEFINED};
    if (key.attribution == ATTRIBUTION_OWN) {
        *total = total_cell(plan);
        sum = empty_sum(&plan, sum.inputs);
        if (counts->is_of_regions)
            sum.inputs[INPUT_TIME] = 0;
        row->unseen = cell_of(&plan, &sum);
    }
    arena_free(&scratch);
}

static struct row evaluate_formula(struct arena *arena, const struct key_counts *counts,
                                   enum row_kind kind, size_t index)
{
    const struct key_group *const group = counts->group;
    struct formula formula;
    const struct bound_metric metric = kind == ROW_METRIC
                                           ? group->bound.metrics[index]
                                           : measurement_metric_of(&group->bound, &index, &formula);
    struct row row = {metric.name, kind == ROW_EVENT ? group->bound.events[index].counter : "",
                      .scope = counts->is_of_regions ? SCOPE_TASK
                               : counts->is_timed    ? counts->schema->scope
                                                     : SCOPE_SYSTEM,
                      .cells = ARENA_NEW(arena, struct cell, counts->column_count),
                      .label = metric.label};

    fill_row(&row, counts, &metric, kind,
             kind == ROW_METRIC ? group->metrics[index] : group->events[index].row);
    return row;
}

struct row key_row_evaluate(struct arena *arena, const struct key_counts *counts,
                            enum row_kind kind, size_t index)
{
    struct row row = evaluate_formula(arena, counts, kind, index);

    while (kind == ROW_METRIC &&
           (index = group_next_variant(counts->group->bound.group, index)) != NO_METRIC) {
        const struct row variant = evaluate_formula(arena, counts, kind, index);

        row_merge_variant(&row, &variant, counts->column_count);
    }
    return row;
}

const double *key_rows_calibrate(struct arena *arena, const struct key_counts *counts)
{
    const struct key_group *const group = counts->group;
    double *const factors = ARENA_NEW(arena, double, group->bound.event_count);
    struct arena scratch = {0};

    if (!counts->is_whole || counts->is_of_regions ||
        counts->watched_ns != counts->length_of_cpus_ns)
        return NULL;
    for (size_t i = 0; i < group->bound.event_count; i++) {
        if (!event_is_tallied(group, i) || group->events[i].quantity != KEY_QUANTITY_COUNT)
            continue;

        const struct cell of_cpus = total_of_cpus(counts, ROW_EVENT, group->events[i].row);

        if (of_cpus.absence || of_cpus.coverage > MOST_MULTIPLEXED_COVERAGE)
            continue;

        const struct cell of_keys =
            key_row_evaluate(&scratch, counts, ROW_EVENT, i).stats[STAT_TOTAL];

        if (!of_keys.absence && of_keys.value > 0)
            factors[i] = of_cpus.value / of_keys.value;
    }
    arena_free(&scratch);
    return factors;
}

const double *key_row_inputs(struct arena *arena, const struct key_counts *counts, size_t metric,
                             size_t column)
{
    const enum attribution attribution = counts->group->metrics[metric].attribution;
    const bool is_total = column == counts->column_count;

    if (attribution > (is_total ? ATTRIBUTION_OWN : ATTRIBUTION_CGROUP))
        return NULL;

    const struct row_plan plan = plan_row(arena, counts, &counts->group->bound.metrics[metric]);
    const struct input_sum sum =
        is_total ? sum_total(plan) : sum_column(&plan, &counts->columns[column], NULL);

    return absence_of_sum(&sum) ? NULL : sum.inputs;
}
