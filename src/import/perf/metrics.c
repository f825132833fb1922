#include "metrics.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core_types.h"
#include "import/builder/formulas.h"

static const struct {
    const char *name, *unit;
    int factor;
    const char *part, *whole;
} ratios[] = {
    {"IPC", "", 1, "instructions", "cycles"},
    {"Branch misses", " [%]", 100, "branch-misses", "branches"},
    {"Cache misses", " [%]", 100, "cache-misses", "cache-references"},
    {"LLC MPKI", "", 1000, "cache-misses", "instructions"},
    {"L1D load misses", " [%]", 100, "L1-dcache-load-misses", "L1-dcache-loads"},
    {"LLC load misses", " [%]", 100, "LLC-load-misses", "LLC-loads"},
    {"DTLB load misses", " [%]", 100, "dTLB-load-misses", "dTLB-loads"},
    {"Front end stalls", " [%]", 100, "stalled-cycles-frontend", "cycles"},
    {"Back end stalls", " [%]", 100, "stalled-cycles-backend", "cycles"},
};

static const char *const mode_suffixes[MODE_UNKNOWN] = {"", ":u", ":k"};

bool perf_needs_kernel(const struct perf_name *name)
{
    return name->mode == MODE_USER && (strcmp(name->plain, "context-switches") == 0 ||
                                       strcmp(name->plain, "cpu-migrations") == 0);
}

/* Joins the counts of two core types in one column. */
static void join_types(const struct perf_run *run, struct import_sample *sum,
                       const struct import_sample *more)
{
    const bool is_system = run->builder->scope == SCOPE_SYSTEM;

    /* A socket needs both counts. A CPU has only one type, and a thread may have stayed on one. */
    if ((is_system && run->spans_types) || !isnan(sum->value + more->value)) {
        sum->value = is_system ? sum->value + more->value : NAN;
        sum->coverage = fmin(sum->coverage, more->coverage);
    } else if (!isnan(more->value)) {
        *sum = *more;
    }
}

/* An alias is a hidden event. It may stand for several of the file's, such as one per core type. */
static void add_to_alias(struct perf_run *run, const char *name, const struct import_event *event,
                         const struct import_column *column)
{
    struct run_builder *const builder = run->builder;
    struct import_event *const alias = run_builder_event(builder, EVENT_HIDDEN, name, "");
    struct import_sample *const sum = run_builder_sample(builder, alias, column);
    const struct import_sample *const sample = run_builder_sample(builder, event, column);
    const struct parsed_number number = {sample->value, .decimals = event->decimals};

    alias->domain = event->domain;
    alias->aggregation = event->aggregation;
    alias->omits_zeros = event->omits_zeros;
    alias->needs_kernel = event->needs_kernel;
    /* perf scales each type's count of a task up to the whole run, so their sum means nothing. */
    if (run->is_by_type && event->domain == DOMAIN_CPU && builder->scope != SCOPE_SYSTEM)
        alias->aggregation = AGGREGATE_NONE;
    if (!sum)
        run_builder_put(builder, alias, column, number)->coverage = sample->coverage;
    else if (run->is_hybrid && !run->is_by_type)
        join_types(run, sum, sample);
}

/* In a column of several types, one type's misses must not be divided by the loads of all. */
static bool lacks_a_type(const struct perf_run *run, const struct perf_name *name)
{
    const unsigned *const types = name_index_find(&run->types_of_event, name->plain);

    return run->spans_types && *name->core_pmu && types &&
           (size_t)__builtin_popcount(*types) < run->pmus.count;
}

void perf_add_aliases(struct perf_run *run, const struct perf_name *name,
                      const struct import_event *event, const struct import_column *column)
{
    struct run_builder *const builder = run->builder;
    char alias[sizeof(name->plain) + 4];

    if (strcmp(name->plain, "task-clock") == 0 && builder->scope != SCOPE_SYSTEM &&
        builder->scope != SCOPE_UNKNOWN) {
        add_to_alias(run, "task.time", event, column);
        if (*event->unit)
            run_builder_find(builder, "task.time")->scale =
                strcmp(event->unit, "ns") == 0 ? 1e-9 : 1e-3;
    }
    snprintf(alias, sizeof(alias), "%s%s", name->plain,
             builder->mode == MODE_UNKNOWN && !name->is_clock ? mode_suffixes[name->mode] : "");
    if (*name->plain && !name_index_find(&run->names, alias) && !lacks_a_type(run, name))
        add_to_alias(run, alias, event, column);
}

/* Adds "(P)" or the like if a column spans core types, or "(metric)" if an event has the name. */
static void name_metric(const struct perf_run *run, const char *name, int core_type, char *title,
                        size_t bytes)
{
    const char *const unit = strstr(name, " [") ?: strchr(name, '\0');
    const char *remark = name_index_find(&run->names, name) ? "metric" : NULL;

    if (core_type >= 0 && run->spans_types)
        remark = run->type_names.names[core_type];
    if (remark)
        snprintf(title, bytes, "%.*s (%s)%s", (int)(unit - name), name, remark, unit);
    else
        snprintf(title, bytes, "%s", name);
}

/* perf prints 0 or nan for a metric whose event has no count. It is then absent like that event. */
static void put_imported(struct perf_run *run, const struct perf_count *count,
                         const struct perf_metric *metric, struct import_event *event,
                         const struct import_column *column)
{
    const bool is_empty = !(fabs(metric->value) > 0) || !metric->coverage_steps;
    const bool is_uncounted =
        metric->is_blank || (is_empty && perf_has_value(count, PERF_NOT_COUNTED));
    const bool is_cut = run->report->has_cut_ratios && !isnan(metric->value);
    const struct parsed_number number = {is_uncounted || is_cut ? NAN : metric->value,
                                         .decimals = metric->decimals};

    if (is_empty && perf_has_value(count, PERF_NOT_SUPPORTED))
        return;
    if (is_cut)
        import_note(run->builder->import,
                    "%.80s has no value, as perf stat -x cuts a ratio short at a decimal comma; "
                    "run it with LC_ALL=C",
                    event->name);

    struct import_sample *const sample = run_builder_put(run->builder, event, column, number);

    if (is_uncounted)
        sample->coverage = 0;
    else if (!isnan(sample->value) || (count->is_metric_only && !is_cut))
        sample->coverage = run->coverage * metric->coverage_steps / IMPORT_COVERAGE_STEPS;
}

void perf_add_imported_metrics(struct perf_run *run, const struct perf_count *count,
                               const struct perf_name *name, const struct import_column *column)
{
    char title[2 * IMPORT_NAME_LIMIT_BYTES];

    for (const struct perf_metric *metric = count->metrics;
         metric && !run->builder->import->has_failed; metric = metric->next) {
        name_metric(run, metric->name, perf_type_of(run, name), title, sizeof(title));
        if (strcmp(title, "IPC") == 0 && run->has_cycles && run->has_instructions)
            continue;

        struct import_event *const event =
            run_builder_next_event(run->builder, EVENT_IMPORTED, title, column);

        put_imported(run, count, metric, event, column);
        event->unit = IMPORTED_RATIO_UNIT;
        event->needs_kernel = perf_needs_kernel(name) && metric == count->metrics;
        if (run->is_by_type && !*name->core_pmu)
            event->domain = DOMAIN_MACHINE;
    }
}

static void add_time(struct run_builder *builder, const char *name, struct parsed_number seconds)
{
    if (isnan(seconds.value) || builder->import->has_failed)
        return;

    struct import_event *const event = run_builder_event(builder, EVENT_IMPORTED, name, "");

    event->domain = builder->column_count > 1 ? DOMAIN_MACHINE : DOMAIN_CPU;
    event->level = false;
    run_builder_put(builder, event, builder->columns[0], seconds);
}

void perf_add_run_metrics(struct perf_run *run)
{
    struct run_builder *const builder = run->builder;
    struct arena *const arena = &builder->arena;
    const bool has_time = builder->ends_ns[0];

    if (has_time)
        run_builder_derive(builder, "Busy [%]", "100*task.time/time");
    if (builder->mode == MODE_ALL && !run->is_hybrid)
        run_builder_derive(builder, "Clock [MHz]", "1E-6*cycles/task.time");
    /* If the events are of different modes, each mode gets its own ratios. */
    for (enum mode mode = 0; mode < (builder->mode == MODE_UNKNOWN ? MODE_UNKNOWN : 1); mode++) {
        const char *const suffix = mode_suffixes[mode];

        for (size_t i = 0; i < COUNT_OF(ratios); i++)
            run_builder_derive(
                builder, arena_printf(arena, "%s%s%s", ratios[i].name, suffix, ratios[i].unit),
                arena_printf(arena, "%d*{%s%s}/{%s%s}", ratios[i].factor, ratios[i].part, suffix,
                             ratios[i].whole, suffix));
    }
    if (has_time)
        run_builder_derive(builder, "Power [W]", "{power/energy-pkg/}/time");
    /* In user mode, context switches are always 0. */
    if (has_time && builder->mode != MODE_USER)
        run_builder_derive(builder, "Context switches [/s]", "{context-switches}/time");
    add_time(builder, "User time [s]", run->report->user_s);
    add_time(builder, "System time [s]", run->report->system_s);
}
