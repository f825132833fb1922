/* A metric of likwid-perfctr is derived anew if we know how, and given a Total if it has one. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "rows.h"

/* Cells have four decimals, and the counts of a region have seven digits. */
#define PRINTED_ERROR 0.51e-4
#define COUNT_ERROR 2e-6

#define CPI_FORMULA                                                                           \
    "first(CPU_CLK_UNHALTED_CORE/INSTR_RETIRED_ANY,CPU_CLOCKS_UNHALTED/RETIRED_INSTRUCTIONS," \
    "CPU_CYCLES/INST_RETIRED)"

struct line {
    struct run_builder *draft;
    const char *name;
    struct import_column *const *places;
    const struct parsed_number *values;
    size_t count;
};

bool likwid_read_cpu_name(struct import *import, const char **name)
{
    if (!text_starts_with(import->line, "CPU name:"))
        return false;

    char *const rest = import->line + strlen("CPU name:");
    const int separator = *rest == ',' || *rest == ';' ? *rest : '\n';
    const struct fields fields = import_split(import, rest + (separator != '\n'), separator);

    *name = fields.count ? arena_strdup(&import->arena, fields.at[0]) : "";
    return true;
}

struct run_builder *likwid_new_draft(struct import *import, const char *label, const char *cpu_name)
{
    struct run_builder *const draft = run_builder_new(import, label);

    if (import->label && *label)
        draft->label = arena_printf(&draft->arena, "%s %s", import->label, label);
    draft->cpu_name = cpu_name ?: "";
    draft->scope = SCOPE_SYSTEM;
    return draft;
}

void likwid_describe_event(struct import_event *event)
{
    const bool is_temperature =
        text_starts_with(event->counter, "TMP") || strcmp(event->name, "TEMP_CORE") == 0;

    event->level = is_temperature || strcmp(event->name, "VOLTAGE_CORE") == 0;
    event->aggregation = is_temperature ? AGGREGATE_MAX
                         : event->level ? AGGREGATE_MEAN
                                        : AGGREGATE_SUM;
}

struct renaming {
    struct run_builder *draft;
    const struct group *group;
};

/* The file may have had an event on another counter than our group has. */
static const struct formula *name_event(const struct formula *node, void *context)
{
    const struct renaming *const renaming = context;
    const struct group_event *const event =
        node->kind == FORMULA_NAME ? group_find_event(renaming->group, node->name) : NULL;

    if (!event)
        return node;
    return ARENA_COPY(&renaming->draft->arena,
                      (&(struct formula){.kind = FORMULA_NAME, .name = event->name}), 1);
}

static const struct formula *find_formula(struct run_builder *draft, const char *name)
{
    struct error error;

    if (strcmp(name, "CPI") == 0)
        return formula_parse(&draft->arena, CPI_FORMULA, &error);

    struct renaming renaming = {draft, run_builder_built_in_group(draft)};

    for (size_t i = 0; renaming.group && i < renaming.group->metric_count; i++)
        if (strcmp(renaming.group->metrics[i].name, name) == 0)
            return formula_rewrite(&draft->arena, renaming.group->metrics[i].formula, name_event,
                                   &renaming);
    return NULL;
}

/* A user's group may give a name another meaning, so ours must lead to what the file shows. */
static bool derive_anew(const struct line *line)
{
    const struct formula *formula = find_formula(line->draft, line->name);

    formula = formula ? run_builder_bind(line->draft, formula) : NULL;
    for (size_t i = 0; formula && i < line->count; i++) {
        const double ours = run_builder_evaluate(line->draft, formula, line->places[i]);
        const double theirs = line->values[i].value;

        if (isnan(ours) ? !isnan(theirs)
                        : !(fabs(ours - theirs) <= PRINTED_ERROR + COUNT_ERROR * fabs(theirs)))
            return false;
    }
    if (formula)
        run_builder_add_metric(line->draft, line->name, formula);
    return formula != NULL;
}

static bool has_any(const char *name, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasestr(name, parts[i]))
            return !strcasestr(name, " per ") && !strcasestr(name, "avg") &&
                   !strcasestr(name, "average");
    return false;
}

static bool is_runtime(const char *name)
{
    return strcmp(name, LIKWID_RUNTIME) == 0 || strcmp(name, LIKWID_REGION_RUNTIME) == 0;
}

/* It adds up over time, and over CPUs. */
static bool is_amount(const char *name)
{
    static const char *const units[] = {
        "[GBytes]", "[MBytes]", "[GByte]", "[MByte]", "[J]", "Runtime unhalted [s]", "call count"};

    return has_any(name, units, COUNT_OF(units));
}

/* It adds up over CPUs. */
static bool is_rate(const char *name)
{
    static const char *const units[] = {"Bytes/s", "Byte/s", "FLOP/s", "FLOPS/s", "UOPS/s", "[W]"};

    return has_any(name, units, COUNT_OF(units));
}

/* What one CPU's value weighs in the Total; NaN if the metric has none that we know of. */
static double weight_in_mean(const struct line *line, const struct import_column *place)
{
    const struct import_event *const busy = run_builder_find(line->draft, "CPU_CLK_UNHALTED_REF")
                                                ?: run_builder_find(line->draft, "MAX_CPU_CLOCK");
    const struct import_sample *const sample =
        busy ? run_builder_sample(line->draft, busy, place) : NULL;

    return sample && strcmp(line->name, "Clock [MHz]") == 0 ? sample->value : NAN;
}

static struct parsed_number total_of(const struct line *line)
{
    double sum = 0, largest = NAN, weighted = 0, weights = 0;
    int decimals = 0;

    for (size_t i = 0; i < line->count; i++) {
        const double value = line->values[i].value;

        if (isnan(value))
            continue;
        sum += value;
        largest = fmax(largest, value);
        weighted += value * weight_in_mean(line, line->places[i]);
        weights += weight_in_mean(line, line->places[i]);
        decimals = MAX(decimals, line->values[i].decimals);
    }
    if (isnan(largest) || is_runtime(line->name))
        return (struct parsed_number){largest, decimals};
    if (is_amount(line->name) || is_rate(line->name))
        return (struct parsed_number){sum, decimals};
    return (struct parsed_number){
        fabs(weighted / weights) < NUMBER_LIMIT ? weighted / weights : NAN, decimals};
}

/* What a ratio was divided by, up to a constant factor; NaN if the file does not tell. */
static double denominator_of(const struct line *line, size_t index)
{
    const struct import_event *const unhalted =
        run_builder_find(line->draft, "Runtime unhalted [s]");
    const struct import_sample *const cycles =
        unhalted ? run_builder_sample(line->draft, unhalted, line->places[index]) : NULL;

    /* Both are cycles over something else: instructions, or the cycles of the reference clock. */
    if (!cycles || (strcmp(line->name, "CPI") != 0 && strcmp(line->name, "Clock [MHz]") != 0))
        return NAN;
    return line->values[index].value > 0 ? cycles->value / line->values[index].value : 0;
}

/* Gives a ratio's samples their weight in a mean over several intervals, or else says that none is
 * known. */
static void weigh(const struct line *line, struct import_event *event)
{
    const struct run_builder *const draft = line->draft;
    const size_t last = draft->interval_count - 1;
    const double length_ns =
        (double)(draft->ends_ns[last] - (last ? draft->ends_ns[last - 1] : draft->start_ns));

    if (!event->level || is_rate(line->name) || strstr(line->name, "[C]") ||
        strstr(line->name, "[V]"))
        return;
    for (size_t i = 0; i < line->count; i++) {
        const double denominator = denominator_of(line, i);

        if (isnan(denominator))
            event->unit = IMPORTED_RATIO_UNIT;
        else if (length_ns > 0)
            run_builder_sample(draft, event, line->places[i])->weight = denominator / length_ns;
    }
}

bool likwid_add_metric(struct run_builder *draft, const char *name,
                       struct import_column *const *places, const struct parsed_number *values,
                       size_t count)
{
    const struct line line = {draft, name, places, values, count};

    if (!run_builder_find(draft, name) && derive_anew(&line))
        return true;

    struct import_event *const event =
        run_builder_next_event(draft, EVENT_IMPORTED, name, places[0]);

    if (!event)
        return false;
    event->level = !is_amount(name) && !is_runtime(name);
    for (size_t i = 0; i < count; i++)
        if (!run_builder_put(draft, event, places[i], values[i]))
            return false;
    weigh(&line, event);
    return count == 1 || run_builder_put(draft, event, run_builder_total(draft), total_of(&line));
}
