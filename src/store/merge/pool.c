#include "pool.h"

#include <math.h>

/* One quantity, summed over parts in each of the ways that it may need. */
struct input_sum {
    double sum, highest, weighted_sum, weight, plain_sum, count;
};

static void add_input(struct input_sum *sum, double value, double share, double weight)
{
    sum->sum += share * value;
    sum->highest = sum->count > 0 ? fmax(sum->highest, value) : value;
    sum->weighted_sum += weight * value;
    sum->weight += weight;
    sum->plain_sum += value;
    sum->count++;
}

static double value_of(const struct input_sum *sum, enum aggregation aggregation)
{
    if (aggregation == AGGREGATE_SUM || aggregation == AGGREGATE_MAX)
        return aggregation == AGGREGATE_SUM ? sum->sum : sum->highest;
    if (aggregation == AGGREGATE_NONE)
        return sum->count == 1 ? sum->plain_sum : NAN;
    return sum->weight > 0 ? sum->weighted_sum / sum->weight : sum->plain_sum / sum->count;
}

static const struct part_value *event_of(const struct merge_part *part,
                                         const struct merged_row *row, size_t leaf)
{
    return leaf < row->leaf_count && row->leaves[leaf].source >= 0
               ? part_value_of(part, (size_t)row->leaves[leaf].source)
               : NULL;
}

static enum aggregation aggregation_of(const struct merged_group *group,
                                       const struct formula_leaf *leaf)
{
    if (leaf->source >= 0)
        return group->rows[leaf->source].pooling.aggregation;
    return leaf->source == LEAF_CPUS ? AGGREGATE_SUM : AGGREGATE_MEAN;
}

static double whole_share(const struct part_value *value)
{
    return value->share + value->later_share;
}

/* Returns how much a part adds to the counts of a formula, with or without those of other times. */
static double amount_of(const struct merged_group *group, const struct merged_row *row,
                        const struct merge_part *part, const double *inputs, bool at_any_time)
{
    double amount = 0;

    for (size_t i = 0; i < row->leaf_count; i++)
        if (event_of(part, row, i) && aggregation_of(group, &row->leaves[i]) == AGGREGATE_SUM)
            amount += fabs(inputs[i] * (at_any_time ? whole_share(event_of(part, row, i))
                                                    : event_of(part, row, i)->share));
    return amount;
}

/* The CPUs of a part count as far as the first event of its formula does. */
static double cpus_share(const struct merged_row *row, const struct merge_part *part)
{
    for (size_t i = 0; i < row->leaf_count; i++)
        if (event_of(part, row, i) && event_of(part, row, i)->column_values)
            return event_of(part, row, i)->weight / fmax((double)part->file->cpus.count, 1);
    return 1;
}

/* As for the CPUs of a column, `time` makes the pooled rate the sum of the parts' rates. */
static double pool_leaf(const struct merged_group *group, size_t index, struct part_list list,
                        size_t leaf)
{
    const struct merged_row *const row = &group->rows[index];
    const enum aggregation aggregation = aggregation_of(group, &row->leaves[leaf]);
    struct input_sum sum = {0};
    double amount = 0, amount_per_s = 0;

    for (size_t i = 0; i < list.count; i++) {
        const struct merge_part *const part = list.parts[i];
        const struct part_value *const value = part_value_of(part, index);
        const struct part_value *const event = event_of(part, row, leaf);
        const struct part_value *const next = event_of(part, row, leaf + 1);

        if (!value || !value->inputs)
            continue;
        const double input = value->inputs[leaf];
        const double own_amount = amount_of(group, row, part, value->inputs, false);

        add_input(&sum, input, event ? whole_share(event) : cpus_share(row, part),
                  aggregation == AGGREGATE_WEIGHTED && next
                      ? whole_share(next) * value->inputs[leaf + 1]
                  : event ? event->weight
                          : 1);
        amount += amount_of(group, row, part, value->inputs, true);
        amount_per_s += own_amount > 0 ? own_amount / input : 0;
    }
    if (row->leaves[leaf].source == LEAF_TIME)
        return amount > 0 ? amount / amount_per_s : sum.highest;
    return value_of(&sum, aggregation);
}

/* What a part counted at other times than the rest is estimated from its mean rate. */
static double sure_share(const struct merged_row *row, const struct merge_part *part,
                         const struct part_value *value)
{
    double later_share = value->later_share;

    for (size_t i = 0; i < row->leaf_count; i++)
        if (event_of(part, row, i))
            later_share = fmax(later_share, event_of(part, row, i)->later_share);
    return later_share > 0 ? 1 - later_share : 1;
}

struct cell pool_row(const struct merged_group *group, size_t index, struct part_list list,
                     double *inputs)
{
    const struct merged_row *const row = &group->rows[index];
    const bool has_formula = row->pooling.aggregation == AGGREGATE_NONE;
    struct cell cell = {.absence = ABSENT_NOT_COUNTED, .spread = NAN};
    struct input_sum sum = {0};
    double expected_count = 0;
    bool is_poolable = true;

    for (size_t i = 0; i < list.count; i++) {
        const struct part_value *const value = part_value_of(list.parts[i], index);

        if (list.parts[i]->is_empty)
            continue;
        if (++expected_count == 1)
            cell.absence = value ? value->cell.absence : ABSENT_UNSUPPORTED;
        /* A formula that gave 0/0 for one part still has its counts. */
        if (!value || (value->cell.absence && !value->inputs))
            continue;
        add_input(&sum, value->cell.value, whole_share(value), value->weight);
        cell.coverage += (value->cell.absence ? 1 : value->cell.coverage) *
                         sure_share(row, list.parts[i], value);
        is_poolable &= !has_formula || value->inputs;
    }
    if (sum.count == 0)
        return (struct cell){.absence = cell.absence};
    for (size_t i = 0; has_formula && is_poolable && i < row->leaf_count; i++)
        inputs[i] = pool_leaf(group, index, list, i);
    cell.value = has_formula && is_poolable ? formula_evaluate(row->formula, inputs)
                                            : value_of(&sum, row->pooling.aggregation);
    cell.coverage /= expected_count;
    cell.absence = PRESENT;
    return isfinite(cell.value) ? cell : (struct cell){.absence = ABSENT_UNDEFINED};
}
