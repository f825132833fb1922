#include "rows.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "import/builder/formulas.h"

/* likwid-perfctr rounds metrics to four decimals, and the counts of a region to seven digits. */
#define PRINTED_ERROR 0.51e-4
#define COUNT_ERROR 2e-6

#define CLOCK "Clock [MHz]"
#define UNHALTED_RUNTIME "Runtime unhalted [s]"
#define CPI_FORMULA                                                                           \
    "first(CPU_CLK_UNHALTED_CORE/INSTR_RETIRED_ANY,CPU_CLOCKS_UNHALTED/RETIRED_INSTRUCTIONS," \
    "CPU_CYCLES/INST_RETIRED)"

/* An amount adds up over both time and CPUs, and a rate only over CPUs. */
static const char *const amount_words[] = {"[GBytes]", "[MBytes]",       "[GByte]",    "[MByte]",
                                           "[J]",      UNHALTED_RUNTIME, "call count", NULL};
static const char *const rate_words[] = {"Bytes/s", "Byte/s", "FLOP/s", "FLOPS/s",
                                         "UOPS/s",  "[W]",    NULL};

const struct parsed_number *likwid_read_values(struct import *import, struct fields cells)
{
    struct parsed_number *const values =
        ARENA_NEW(&import->scratch, struct parsed_number, cells.count);

    for (size_t i = 0; i < cells.count; i++)
        values[i] = import_number(import, cells.at[i]);
    return values;
}

static void put_values(const struct likwid_row *row, struct import_event *event)
{
    for (size_t i = 0; i < row->count; i++)
        run_builder_put(row->builder, event, row->columns[i], row->values[i]);
}

void likwid_add_event(const struct likwid_row *row, const char *counter)
{
    struct import_event *const event =
        run_builder_event(row->builder, EVENT_SHOWN, row->name, counter);

    /* Temperatures and voltages do not add up. */
    if (text_starts_with(counter, "TMP") || strcmp(row->name, "TEMP_CORE") == 0)
        event->aggregation = AGGREGATE_MAX;
    else if (strcmp(row->name, "VOLTAGE_CORE") == 0)
        event->aggregation = AGGREGATE_MEAN;
    event->level = event->aggregation != AGGREGATE_SUM;
    put_values(row, event);
}

/* Returns percore's formula for the metric, bound to the file's events; or NULL. */
static const struct formula *find_formula(struct run_builder *builder, const char *name)
{
    if (strcmp(name, "CPI") == 0)
        return run_builder_parse(builder, CPI_FORMULA);

    const struct group *const group = run_builder_built_in_group(builder);

    for (size_t i = 0; group && i < group->metric_count; i++)
        if (strcmp(group->metrics[i].name, name) == 0)
            return run_builder_bind(builder, group->metrics[i].formula, group);
    return NULL;
}

/* Whether a formula gives the row's values. A user's group may mean something else by a name. */
static bool gives_values(const struct formula *formula, const struct likwid_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        const double ours = run_builder_evaluate(row->builder, formula, row->columns[i]);
        const double theirs = row->values[i].value;

        if (isnan(ours) ? !isnan(theirs)
                        : !(fabs(ours - theirs) <= PRINTED_ERROR + COUNT_ERROR * fabs(theirs)))
            return false;
    }
    return true;
}

/* Whether a name holds one of the words, and is not that of an average. */
static bool is_sum_of(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words && !strcasestr(name, " per ") && !strcasestr(name, "avg") &&
           !strcasestr(name, "average");
}

static bool is_runtime(const char *name)
{
    return strcmp(name, LIKWID_RUNTIME) == 0 || strcmp(name, LIKWID_REGION_RUNTIME) == 0;
}

/* Returns the Total of a metric. Of the ratios only the clock has one: its mean while busy. */
static struct parsed_number total_of(const struct likwid_row *row)
{
    const struct import_event *const busy = run_builder_find(row->builder, "CPU_CLK_UNHALTED_REF")
                                                ?: run_builder_find(row->builder, "MAX_CPU_CLOCK");
    struct parsed_number total = {.value = NAN};
    double sum = 0, largest = NAN, weighted = 0, weights = 0;

    for (size_t i = 0; i < row->count; i++) {
        const struct import_sample *const weight =
            run_builder_sample(row->builder, busy, row->columns[i]);
        const double value = row->values[i].value;

        if (isnan(value))
            continue;
        sum += value;
        largest = fmax(largest, value);
        weighted += weight ? value * weight->value : NAN;
        weights += weight ? weight->value : NAN;
        total.decimals = MAX(total.decimals, row->values[i].decimals);
    }
    if (isnan(largest) || is_runtime(row->name))
        total.value = largest;
    else if (is_sum_of(row->name, amount_words) || is_sum_of(row->name, rate_words))
        total.value = sum;
    else if (strcmp(row->name, CLOCK) == 0 && fabs(weighted / weights) < NUMBER_LIMIT)
        total.value = weighted / weights;
    return total;
}

/* Returns the denominator of a ratio, up to a constant factor; or NaN if the file does not tell. */
static double denominator_of(const struct likwid_row *row, size_t index)
{
    const struct import_sample *const cycles = run_builder_sample(
        row->builder, run_builder_find(row->builder, UNHALTED_RUNTIME), row->columns[index]);

    /* Both ratios are cycles over something else: instructions, or reference cycles. */
    if (!cycles || (strcmp(row->name, "CPI") != 0 && strcmp(row->name, CLOCK) != 0))
        return NAN;
    return row->values[index].value > 0 ? cycles->value / row->values[index].value : 0;
}

/* Weights the samples of a ratio for its mean over time, or marks that mean as an estimate. */
static void weigh_ratio(const struct likwid_row *row, struct import_event *event)
{
    const struct run_builder *const builder = row->builder;
    const size_t last = builder->interval_count - 1;
    const double length_ns =
        (double)(builder->ends_ns[last] - (last ? builder->ends_ns[last - 1] : builder->start_ns));

    for (size_t i = 0; i < row->count; i++) {
        const double denominator = denominator_of(row, i);

        if (isnan(denominator))
            event->unit = IMPORTED_RATIO_UNIT;
        else if (length_ns > 0)
            run_builder_sample(builder, event, row->columns[i])->weight = denominator / length_ns;
    }
}

void likwid_add_metric(const struct likwid_row *row)
{
    struct run_builder *const builder = row->builder;
    const char *const name = row->name;
    const struct formula *const formula =
        run_builder_find(builder, name) ? NULL : find_formula(builder, name);

    if (formula && gives_values(formula, row)) {
        run_builder_add_metric(builder, name, formula);
        return;
    }

    struct import_event *const event =
        run_builder_next_event(builder, EVENT_IMPORTED, name, row->columns[0]);

    event->level = !is_sum_of(name, amount_words) && !is_runtime(name);
    put_values(row, event);
    if (event->level && !is_sum_of(name, rate_words) && !strstr(name, "[C]") &&
        !strstr(name, "[V]"))
        weigh_ratio(row, event);
    if (row->count > 1)
        run_builder_put(builder, event, run_builder_total(builder), total_of(row));
}
