/* One run of perf stat: its columns and its events. */
#include "run.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"

enum {
    DECIMALS_OF_A_MEAN = 2,
};

static void note_support(struct perf_run *builder, const struct perf_name *name)
{
    struct arena *const arena = &builder->draft->arena;
    void **const slot = name_index_slot(arena, &builder->types_of_event, name->plain);
    unsigned *const types = *slot = *slot ?: ARENA_NEW(arena, unsigned, 1);

    *types |= 1U << perf_type_of(builder, name);
}

static void survey(struct perf_run *builder, const struct perf_count *counts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        void **const slot =
            name_index_slot(&builder->draft->arena, &builder->names, counts[i].event);

        builder->has_spreads |= !isnan(counts[i].spread);
        if (*slot)
            continue;

        const struct perf_name name = perf_parse_name(counts[i].event);

        *slot = builder;
        builder->modes |= name.is_clock || counts[i].is_heading ? 0 : 1U << name.mode;
        builder->has_cycles |= strcmp(name.plain, "cycles") == 0;
        builder->has_instructions |= strcmp(name.plain, "instructions") == 0;
        if (*name.core_pmu && !perf_has_value(&counts[i], PERF_NOT_SUPPORTED))
            note_support(builder, &name);
    }
}

static void describe_run(struct perf_run *builder, const struct perf_count *first)
{
    static const enum by folds[PLACE_UNKNOWN + 1] = {[PLACE_NONE] = BY_ALL,
                                                     [PLACE_CORE] = BY_CORE,
                                                     [PLACE_SOCKET] = BY_SOCKET,
                                                     [PLACE_NODE] = BY_NODE};
    const struct perf_report *const report = builder->report;
    struct run_builder *const draft = builder->draft;

    draft->label = report->label ?: report->command ?: "";
    draft->command = report->command;
    draft->target = report->target;
    draft->scope = report->scope;
    if (builder->kind == PLACE_THREAD) {
        draft->scope = SCOPE_TASK;
        draft->target = "these threads";
    } else if (*first->cgroup) {
        draft->scope = SCOPE_CGROUP;
        draft->target = arena_printf(&draft->arena, "cgroup %s", first->cgroup);
        draft->label =
            text_join(&draft->arena, *draft->label ? draft->label : NULL, " ", first->cgroup);
    } else if (builder->kind != PLACE_NONE && draft->scope == SCOPE_UNKNOWN) {
        draft->scope = SCOPE_SYSTEM;
    }
    if (__builtin_popcount(builder->modes) == 1)
        draft->mode = (enum mode)__builtin_ctz(builder->modes);
    draft->finest = perf_is_by_type(builder) ? BY_TYPE : folds[builder->kind];
    draft->supports_by[BY_SOCKET] = builder->kind == PLACE_CORE || builder->kind == PLACE_PART;
    draft->supports_by[BY_TYPE] = perf_is_hybrid(builder) && !perf_spans_types(builder);
    draft->run_count = report->run_count ?: builder->has_spreads ? RUN_COUNT_UNKNOWN : 1;
    draft->time_spread =
        isnan(report->elapsed_spread) && report->run_count ? 0 : report->elapsed_spread;
}

static const char *name_place(const struct perf_run *builder, const struct import_column *ids,
                              const char *given, char *name, size_t bytes)
{
    if (builder->kind == PLACE_CORE && ids->die)
        snprintf(name, bytes, "socket%u-die%u-core%u", ids->socket, ids->die, ids->core);
    else if (builder->kind == PLACE_CORE)
        snprintf(name, bytes, "socket%u-core%u", ids->socket, ids->core);
    else if (builder->kind == PLACE_SOCKET)
        snprintf(name, bytes, "socket%u", ids->socket);
    else if (builder->kind == PLACE_NODE)
        snprintf(name, bytes, "node%u", ids->node);
    else
        return *given ? given : "all";
    return name;
}

static struct import_column *find_place(struct perf_run *builder, const struct perf_count *count,
                                        int core_type)
{
    struct run_builder *const draft = builder->draft;
    struct import_column ids = {0}, *place = NULL;
    char name[64];

    if (perf_parse_place(count->place, &ids) != builder->kind)
        import_fail(draft->import, "'%.80s' is not the kind of column that the lines above have",
                    *count->place ? count->place : "all");
    else if (perf_is_by_type(builder))
        return draft->places[MAX(core_type, 0)];
    else if (builder->kind == PLACE_CPU)
        place = run_builder_cpu(draft, ids.number);
    else
        place =
            run_builder_column(draft, name_place(builder, &ids, count->place, name, sizeof(name)));
    if (!place)
        return NULL;
    place->socket = ids.socket;
    place->die = ids.die;
    place->core = ids.core;
    place->node = ids.node;
    if (core_type >= 0)
        perf_note_type(builder, place, core_type,
                       !count->is_heading && *count->value != '<' &&
                           strpbrk(count->value, "123456789"));
    return place;
}

static bool read_value(const struct perf_run *builder, const struct perf_count *count,
                       const struct perf_name *name, struct parsed_number *figure)
{
    struct import *const import = builder->draft->import;
    struct parsed_number whole;

    *figure = (struct parsed_number){.value = NAN};
    if (perf_has_value(count, PERF_NOT_COUNTED) || perf_has_value(count, PERF_NOT_SUPPORTED))
        return true;

    enum number_status fault = number_read(count->value, builder->report->marks, figure);

    /* Zeros in front are what is left of a number that was split. */
    if (*count->value == '0' && isdigit((unsigned char)count->value[1]))
        fault = NUMBER_MALFORMED;
    /* A plain count has no three decimals, so here the marks around it mislead. */
    if (!fault && !*count->unit && !name->is_clock && figure->decimals &&
        number_read(count->value, MARK_UNKNOWN, &whole) == NUMBER_AMBIGUOUS)
        fault = NUMBER_AMBIGUOUS;
    return !fault || import_fail_figure(import, count->value, fault);
}

/* Old versions give no unit for their milliseconds, and new ones none for their nanoseconds. */
static const char *unit_of(const struct perf_count *count, const struct perf_name *name,
                           struct parsed_number figure)
{
    if (*count->unit || !name->is_clock || isnan(figure.value))
        return count->unit;

    /* The milliseconds have six decimals, but so has every number in JSON. */
    const char *const mark = strrchr(count->value, '.') ?: strrchr(count->value, ',');
    const bool has_six_decimals = mark && strlen(mark) == strlen(".000000");

    return figure.decimals || (has_six_decimals && count->form != PERF_JSON) ? "msec" : "ns";
}

double perf_cpu_time_s(const struct perf_run *builder, const struct perf_count *count)
{
    struct parsed_number figure;

    if (!strstr(count->event, "-clock") ||
        number_read(count->value, builder->report->marks, &figure) != NUMBER_OK)
        return NAN;

    const struct perf_name name = perf_parse_name(count->event);

    if (!name.is_clock)
        return NAN;
    return figure.value * (strcmp(unit_of(count, &name, figure), "ns") == 0 ? 1e-9 : 1e-3);
}

static bool add_value(struct perf_run *builder, const struct perf_count *count,
                      struct perf_name name, const struct import_column *place)
{
    struct run_builder *const draft = builder->draft;
    struct import_event *const event =
        run_builder_next_event(draft, EVENT_SHOWN, count->event, place);
    struct parsed_number figure;

    if (!event || !read_value(builder, count, &name, &figure))
        return false;
    if (!*event->unit)
        event->unit = unit_of(count, &name, figure);
    if (builder->repeats.divisor > 1)
        figure = (struct parsed_number){figure.value / builder->repeats.divisor,
                                        figure.decimals + DECIMALS_OF_A_MEAN};
    event->needs_kernel = perf_needs_kernel(&name);
    event->omits_zeros = builder->kind == PLACE_THREAD;
    if (perf_is_by_type(builder) && !*name.core_pmu)
        event->domain = DOMAIN_MACHINE;
    /* Each thread of a core shows the whole core's count, and the file does not pair them. */
    if (builder->kind == PLACE_CPU && strstr(count->event, ",percore"))
        event->aggregation = AGGREGATE_NONE;
    /* These are of the whole run, but --per-thread repeats them for each thread. */
    if (name.is_clock && strstr(name.plain, "_time"))
        event->aggregation = AGGREGATE_MAX;
    /* perf leaves out a spread of 0, and keeps none for single columns. */
    if (builder->kind == PLACE_NONE && isnan(count->time_s))
        event->spread = builder->repeats.spread_factor *
                        (isnan(count->spread) && builder->report->run_count ? 0 : count->spread);
    if (perf_has_value(count, PERF_NOT_SUPPORTED))
        return !*name.plain || name_index_find(&builder->names, name.plain) ||
               draft->mode == MODE_UNKNOWN ||
               run_builder_event(draft, EVENT_HIDDEN, name.plain, "");

    struct import_sample *const sample = run_builder_put(draft, event, place, figure);

    if (!sample)
        return false;
    sample->coverage = count->coverage * builder->repeats.coverage;
    if (strcmp(name.plain, "duration_time") == 0 && isnan(count->time_s) && !draft->ends_ns[0]) {
        run_builder_set_end(draft, 0, figure.value / (double)NS_PER_S);
        draft->time_spread = event->spread;
    }
    return strcmp(event->name, count->event) != 0 ||
           perf_add_aliases(builder, &name, event, place, sample);
}

bool perf_add_count(struct perf_run *builder, const struct perf_count *count)
{
    const struct perf_name name = perf_parse_name(count->event);

    builder->draft->import->line_number = count->line_number;

    const struct import_column *const place =
        find_place(builder, count, perf_type_of(builder, &name));

    return place && (count->is_heading || add_value(builder, count, name, place)) &&
           perf_add_imported_metrics(builder, count, &name, place);
}

static bool build(struct perf_run *builder, struct perf_count *counts, size_t count)
{
    struct run_builder *const draft = builder->draft;

    if (!perf_find_types(builder, counts, count) || !run_builder_use_group(draft, "PERF"))
        return false;
    survey(builder, counts, count);
    describe_run(builder, counts);
    builder->repeats = perf_judge_repeats(builder, counts, count);
    for (size_t type = 0; perf_is_by_type(builder) && type < builder->pmus.count; type++)
        perf_note_type(builder, run_builder_column(draft, builder->type_names.names[type]),
                       (int)type, true);
    if (!perf_add_intervals(builder, counts, count))
        return false;
    perf_settle_types(builder);
    return perf_add_metrics(builder);
}

bool perf_add_run(struct import *import, const struct perf_report *report,
                  struct perf_count *counts, size_t count)
{
    struct import_column first = {0};
    struct perf_run builder = {
        .draft = run_builder_new(import, ""),
        .report = report,
        .kind = perf_parse_place(counts->place, &first),
    };

    return run_builder_finish_if(builder.draft, build(&builder, counts, count));
}
