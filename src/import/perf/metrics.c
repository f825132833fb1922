/* The metrics of a run of perf stat: those that follow from its events, and perf's own. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "run.h"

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

/* Joins the counts of two types of core in one column. */
static void join_types(const struct perf_run *builder, struct import_sample *sum,
                       const struct import_sample *more)
{
    const bool is_system = builder->draft->scope == SCOPE_SYSTEM;

    /* A socket needs both. A CPU has only one type, and a thread may have stayed on one. */
    if ((is_system && perf_spans_types(builder)) || !isnan(sum->value + more->value)) {
        sum->value = is_system ? sum->value + more->value : NAN;
        sum->coverage = fmin(sum->coverage, more->coverage);
    } else if (!isnan(more->value)) {
        *sum = *more;
    }
}

/* Adds to an event that stands for several of the file's, such as those of two kinds of core. */
static bool add_to_alias(struct perf_run *builder, const char *name,
                         const struct import_event *like, const struct import_column *place,
                         const struct import_sample *sample)
{
    struct run_builder *const draft = builder->draft;
    struct import_event *const alias = run_builder_event(draft, EVENT_HIDDEN, name, "");
    struct import_sample *sum = alias ? run_builder_sample(draft, alias, place) : NULL;
    const struct parsed_number figure = {sample->value, like->decimals};

    if (!alias)
        return false;
    alias->domain = like->domain;
    alias->aggregation = like->aggregation;
    alias->omits_zeros = like->omits_zeros;
    alias->needs_kernel = like->needs_kernel;
    /* Each kind's count of a task is scaled up to the whole run, so their sum means nothing. */
    if (perf_is_by_type(builder) && like->domain == DOMAIN_CPU && draft->scope != SCOPE_SYSTEM)
        alias->aggregation = AGGREGATE_NONE;
    if (sum) {
        if (perf_is_hybrid(builder) && !perf_is_by_type(builder))
            join_types(builder, sum, sample);
        return true;
    }
    sum = run_builder_put(draft, alias, place, figure);
    if (sum)
        sum->coverage = sample->coverage;
    return sum != NULL;
}

/* In a column of several types, one type's misses must not meet the loads of all in a ratio. */
static bool lacks_a_type(const struct perf_run *builder, const struct perf_name *name)
{
    const unsigned *const types = name_index_find(&builder->types_of_event, name->plain);

    return perf_spans_types(builder) && *name->core_pmu && types &&
           (size_t)__builtin_popcount(*types) < builder->pmus.count;
}

bool perf_add_aliases(struct perf_run *builder, const struct perf_name *name,
                      const struct import_event *event, const struct import_column *place,
                      const struct import_sample *sample)
{
    struct run_builder *const draft = builder->draft;
    char alias[sizeof(name->plain) + 4];

    if (strcmp(name->plain, "task-clock") == 0 && draft->scope != SCOPE_SYSTEM &&
        draft->scope != SCOPE_UNKNOWN) {
        if (!add_to_alias(builder, "task.time", event, place, sample))
            return false;
        if (*event->unit)
            run_builder_find(draft, "task.time")->scale =
                strcmp(event->unit, "ns") == 0 ? 1e-9 : 1e-3;
    }
    snprintf(alias, sizeof(alias), "%s%s", name->plain,
             draft->mode == MODE_UNKNOWN && !name->is_clock ? mode_suffixes[name->mode] : "");
    return !*name->plain || name_index_find(&builder->names, alias) ||
           lacks_a_type(builder, name) || add_to_alias(builder, alias, event, place, sample);
}

/* A column that spans several types of core has a metric of each. */
static void name_metric(const struct perf_run *builder, const char *name, int core_type,
                        char *title, size_t bytes)
{
    const char *const unit = strstr(name, " [") ?: strchr(name, '\0');
    const char *const remark = core_type >= 0 && perf_spans_types(builder)
                                   ? builder->type_names.names[core_type]
                               : name_index_find(&builder->names, name) ? "metric"
                                                                        : NULL;

    if (remark)
        snprintf(title, bytes, "%.*s (%s)%s", (int)(unit - name), name, remark, unit);
    else
        snprintf(title, bytes, "%s", name);
}

/* perf prints 0 or nan for a metric whose event has no count. It is then absent like that event. */
static bool put_imported(struct perf_run *builder, const struct perf_count *count,
                         const struct perf_metric *metric, struct import_event *event,
                         const struct import_column *place)
{
    const bool is_void = !(fabs(metric->value) > 0) || !metric->coverage_steps;
    const bool is_uncounted =
        metric->is_blank || (is_void && perf_has_value(count, PERF_NOT_COUNTED));
    const bool is_cut = builder->report->has_cut_ratios && !isnan(metric->value);

    if (is_void && perf_has_value(count, PERF_NOT_SUPPORTED))
        return true;
    if (is_cut)
        import_note(builder->draft->import,
                    "%.80s has no value, as perf stat -x cuts a ratio short at a decimal comma; "
                    "run it with LC_ALL=C",
                    event->name);

    struct import_sample *const sample = run_builder_put(
        builder->draft, event, place,
        (struct parsed_number){is_uncounted || is_cut ? NAN : metric->value, metric->decimals});

    if (sample && is_uncounted)
        sample->coverage = 0;
    else if (sample && (!isnan(sample->value) || (count->is_heading && !is_cut)))
        sample->coverage = builder->repeats.coverage * metric->coverage_steps / PERF_COVERAGE_STEPS;
    return sample != NULL;
}

bool perf_add_imported_metrics(struct perf_run *builder, const struct perf_count *count,
                               const struct perf_name *name, const struct import_column *place)
{
    char title[2 * IMPORT_NAME_LIMIT_BYTES];

    for (const struct perf_metric *metric = count->metrics; metric; metric = metric->next) {
        name_metric(builder, metric->name, perf_type_of(builder, name), title, sizeof(title));
        if (strcmp(title, "IPC") == 0 && builder->has_cycles && builder->has_instructions)
            continue;

        struct import_event *const event =
            run_builder_next_event(builder->draft, EVENT_IMPORTED, title, place);

        if (!event || !put_imported(builder, count, metric, event, place))
            return false;
        event->unit = IMPORTED_RATIO_UNIT;
        event->needs_kernel = perf_needs_kernel(name) && metric == count->metrics;
        if (perf_is_by_type(builder) && !*name->core_pmu)
            event->domain = DOMAIN_MACHINE;
    }
    return true;
}

static bool add_time(struct perf_run *builder, const char *name, struct parsed_number seconds)
{
    struct run_builder *const draft = builder->draft;

    if (isnan(seconds.value))
        return true;

    struct import_event *const event = run_builder_event(draft, EVENT_IMPORTED, name, "");

    if (!event)
        return false;
    event->domain = draft->place_count > 1 ? DOMAIN_MACHINE : DOMAIN_CPU;
    event->level = false;
    return run_builder_put(draft, event, draft->places[0], seconds);
}

static void derive_metrics(struct perf_run *builder)
{
    struct run_builder *const draft = builder->draft;
    struct arena *const arena = &draft->arena;
    const bool has_time = draft->ends_ns[0];

    if (has_time)
        run_builder_derive(draft, "Busy [%]", "100*task.time/time");
    if (draft->mode == MODE_ALL && !perf_is_hybrid(builder))
        run_builder_derive(draft, "Clock [MHz]", "1E-6*cycles/task.time");
    for (enum mode mode = 0; mode < (draft->mode == MODE_UNKNOWN ? MODE_UNKNOWN : 1); mode++) {
        const char *const suffix = mode_suffixes[mode];

        for (size_t i = 0; i < COUNT_OF(ratios); i++)
            run_builder_derive(
                draft, arena_printf(arena, "%s%s%s", ratios[i].name, suffix, ratios[i].unit),
                arena_printf(arena, "%d*{%s%s}/{%s%s}", ratios[i].factor, ratios[i].part, suffix,
                             ratios[i].whole, suffix));
    }
    if (has_time)
        run_builder_derive(draft, "Power [W]", "{power/energy-pkg/}/time");
    /* In user mode they count 0. */
    if (has_time && draft->mode != MODE_USER)
        run_builder_derive(draft, "Context switches [/s]", "{context-switches}/time");
}

bool perf_add_metrics(struct perf_run *builder)
{
    derive_metrics(builder);
    return add_time(builder, "User time [s]", builder->report->user_s) &&
           add_time(builder, "System time [s]", builder->report->system_s);
}
