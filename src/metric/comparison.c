#include "percore/metric/comparison.h"

#include <math.h>
#include <stdlib.h>

enum {
    CHANGE_LIMIT = 1 << 22, /* The most inputs times rows. */
};

const char *const direction_names[DIRECTION_COUNT] = {"unknown", "noise", "higher", "lower"};

static enum direction direction_of(struct estimate difference)
{
    if (isnan(difference.low))
        return DIRECTION_UNKNOWN;
    if (difference.low > 0)
        return DIRECTION_HIGHER;
    return difference.high < 0 ? DIRECTION_LOWER : DIRECTION_NOISE;
}

static double fraction_of(double difference, double base)
{
    const double fraction = difference == 0 ? 0 : difference / fabs(base);

    return isfinite(fraction) ? fraction : NAN;
}

bool change_has_values(const struct change *change)
{
    return change->base.count > 0 && change->other.count > 0;
}

bool change_is_estimate(const struct change *change)
{
    return change_has_values(change) && (change->base_coverage < 1 || change->other_coverage < 1);
}

static double coverage_of(const struct summary_row *row, struct moments total)
{
    return total.count > 0 ? row->total.coverage_sum / total.count : NAN;
}

struct change change_of_totals(const struct summary *base, const struct summary *other,
                               const struct summary_row *row)
{
    const struct summary_row *const base_row = summary_find(base, row->kind, row->name);
    const struct summary_row *const other_row = summary_find(other, row->kind, row->name);
    struct change change = {
        .row = row,
        .base = summary_total_in(base_row, row->unit),
        .other = summary_total_in(other_row, row->unit),
        .difference = {NAN, NAN, NAN},
    };

    change.base_coverage = coverage_of(base_row, change.base);
    change.other_coverage = coverage_of(other_row, change.other);
    return change;
}

struct change change_between(const struct summary *base, const struct summary *other,
                             const struct summary_row *row)
{
    struct change change = change_of_totals(base, other, row);

    if (change_has_values(&change))
        change.difference = estimate_difference(change.base, change.other);
    change.direction = direction_of(change.difference);
    change.fraction = (struct estimate){fraction_of(change.difference.value, change.base.mean),
                                        fraction_of(change.difference.low, change.base.mean),
                                        fraction_of(change.difference.high, change.base.mean)};
    return change;
}

struct change comparison_change(const struct comparison *comparison, size_t input, size_t row)
{
    return change_between(comparison->inputs[0], comparison->inputs[input], comparison->rows[row]);
}

/* Lists each name once, with the row of the first input that has it. */
static void gather_rows(struct arena *arena, struct comparison *comparison, enum row_kind kind)
{
    struct name_index seen = {0};

    for (size_t input = 0; input < comparison->input_count; input++) {
        for (size_t i = 0; i < comparison->inputs[input]->row_count; i++) {
            struct summary_row *const row = comparison->inputs[input]->rows[i];

            if (row->kind == kind && !name_index_find(&seen, row->name)) {
                *name_index_slot(arena, &seen, row->name) = row;
                *ARENA_PUSH(arena, comparison->rows, comparison->row_count) = row;
            }
        }
    }
}

/* Puts larger steps first, but all that are known to be real before those of unknown noise. */
static int order_steps(const void *left, const void *right)
{
    const struct change *const a = &((const struct series_step *)left)->change;
    const struct change *const b = &((const struct series_step *)right)->change;
    const double a_size = fabs(a->fraction.value), b_size = fabs(b->fraction.value);

    return (a->direction == DIRECTION_UNKNOWN) - (b->direction == DIRECTION_UNKNOWN)
               ?: (a_size < b_size) - (a_size > b_size);
}

static void find_steps(struct arena *arena, struct comparison *comparison)
{
    for (size_t row = 0; row < comparison->row_count; row++) {
        struct series_step best = {0};

        for (size_t input = 1; input < comparison->input_count; input++) {
            const struct change change = change_between(
                comparison->inputs[input - 1], comparison->inputs[input], comparison->rows[row]);
            const struct series_step step = {input, change};

            if (change.direction != DIRECTION_NOISE && fabs(change.fraction.value) > 0 &&
                (!best.input || order_steps(&step, &best) < 0))
                best = step;
        }
        if (best.input)
            *ARENA_PUSH(arena, comparison->steps, comparison->step_count) = best;
    }
    if (comparison->step_count)
        qsort(comparison->steps, comparison->step_count, sizeof(struct series_step), order_steps);
}

/* Checks each input against the first whose scope is known, and the first whose mode is known. */
static bool check_alike(struct summary *const *inputs, size_t count, struct error *error)
{
    const struct summary *scoped = inputs[0], *moded = inputs[0];

    for (struct summary *const *it = inputs; it < inputs + count; it++) {
        if (!summary_check_alike(scoped, (*it)->scope, MODE_UNKNOWN, error) ||
            !summary_check_alike(moded, SCOPE_UNKNOWN, (*it)->mode, error))
            return error_prefix(error, "cannot compare %s: ", (*it)->label);
        scoped = scoped->scope == SCOPE_UNKNOWN ? *it : scoped;
        moded = moded->mode == MODE_UNKNOWN ? *it : moded;
    }
    return true;
}

const struct comparison *comparison_build(struct arena *arena, struct summary *const *inputs,
                                          size_t input_count, struct error *error)
{
    struct comparison *const comparison = ARENA_NEW(arena, struct comparison, 1);

    if (!check_alike(inputs, input_count, error))
        return NULL;
    *comparison = (struct comparison){.inputs = inputs, .input_count = input_count};
    gather_rows(arena, comparison, ROW_EVENT);
    gather_rows(arena, comparison, ROW_METRIC);
    if (comparison->row_count > CHANGE_LIMIT / input_count) {
        error_set(error, STATUS_BAD_INPUT, "%zu inputs of %zu rows are more than %d changes",
                  input_count, comparison->row_count, CHANGE_LIMIT);
        return NULL;
    }
    if (input_count > 2)
        find_steps(arena, comparison);
    for (size_t input = 1; input < input_count; input++) {
        for (size_t row = 0; row < comparison->row_count; row++) {
            const struct change change =
                change_of_totals(inputs[0], inputs[input], comparison->rows[row]);

            if (change_has_values(&change))
                return comparison;
        }
    }
    error_set(error, STATUS_UNMEASURABLE, "no event or metric of %s has a Total in another input",
              inputs[0]->label);
    return NULL;
}
