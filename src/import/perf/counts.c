#include "counts.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "core_types.h"
#include "metrics.h"
#include "percore/base/number.h"

enum {
    DECIMALS_OF_A_MEAN = 2,
};

/* Lists the events, and finds their common mode and whether they are of several runs. */
static void survey_events(struct perf_run *run)
{
    struct run_builder *const builder = run->builder;
    unsigned modes = 0;

    for (const struct perf_count *it = run->first; it < run->end; it++) {
        void **const slot = name_index_slot(&builder->arena, &run->names, it->event);

        if (!isnan(it->spread))
            builder->run_count = RUN_COUNT_UNKNOWN;
        if (*slot)
            continue;

        const struct perf_name name = perf_parse_name(it->event);
        const int type = perf_type_of(run, &name);

        *slot = run;
        modes |= name.is_clock || it->is_metric_only ? 0 : 1U << name.mode;
        run->has_cycles |= strcmp(name.plain, "cycles") == 0;
        run->has_instructions |= strcmp(name.plain, "instructions") == 0;
        if (type >= 0 && !perf_has_value(it, PERF_NOT_SUPPORTED)) {
            void **const types = name_index_slot(&builder->arena, &run->types_of_event, name.plain);

            *types = *types ?: ARENA_NEW(&builder->arena, unsigned, 1);
            *(unsigned *)*types |= 1U << type;
        }
    }
    if (__builtin_popcount(modes) == 1)
        builder->mode = (enum mode)__builtin_ctz(modes);
}

void perf_describe_run(struct perf_run *run)
{
    static const enum by by_of_kind[COLUMN_UNKNOWN + 1] = {[COLUMN_ALL] = BY_ALL,
                                                           [COLUMN_CORE] = BY_CORE,
                                                           [COLUMN_SOCKET] = BY_SOCKET,
                                                           [COLUMN_NODE] = BY_NODE};
    const struct perf_report *const report = run->report;
    const char *const cgroup = run->first->cgroup;
    struct run_builder *const builder = run->builder;

    survey_events(run);
    builder->label = report->label ?: report->command ?: "";
    builder->command = report->command;
    builder->target = report->target;
    builder->scope = report->scope;
    if (run->kind == COLUMN_THREAD) {
        builder->scope = SCOPE_TASK;
        builder->target = "these threads";
    } else if (*cgroup) {
        builder->scope = SCOPE_CGROUP;
        builder->target = arena_printf(&builder->arena, "cgroup %s", cgroup);
        builder->label =
            text_join(&builder->arena, *builder->label ? builder->label : NULL, " ", cgroup);
    } else if (run->kind != COLUMN_ALL && builder->scope == SCOPE_UNKNOWN) {
        builder->scope = SCOPE_SYSTEM;
    }
    builder->finest = run->is_by_type ? BY_TYPE : by_of_kind[run->kind];
    builder->supports_by[BY_SOCKET] = run->kind == COLUMN_CORE || run->kind == COLUMN_PART;
    builder->run_count = report->run_count ?: builder->run_count;
    builder->time_spread =
        isnan(report->elapsed_spread) && report->run_count ? 0 : report->elapsed_spread;
}

static struct import_column *find_named_column(const struct perf_run *run, const char *printed,
                                               const struct import_column *ids)
{
    char name[64];

    if (run->kind == COLUMN_CORE && ids->die)
        snprintf(name, sizeof(name), "socket%u-die%u-core%u", ids->socket, ids->die, ids->core);
    else if (run->kind == COLUMN_CORE)
        snprintf(name, sizeof(name), "socket%u-core%u", ids->socket, ids->core);
    else if (run->kind == COLUMN_SOCKET)
        snprintf(name, sizeof(name), "socket%u", ids->socket);
    else if (run->kind == COLUMN_NODE)
        snprintf(name, sizeof(name), "node%u", ids->node);
    else
        return run_builder_column(run->builder, printed);
    return run_builder_column(run->builder, name);
}

static struct import_column *find_column(struct perf_run *run, const struct perf_count *count,
                                         int core_type)
{
    const char *const printed = *count->column ? count->column : "all";
    struct import_column ids = {0};

    if (perf_parse_column(count->column, &ids) != run->kind)
        import_fail(run->builder->import,
                    "'%.80s' is not the kind of column that the lines above have", printed);
    if (run->is_by_type)
        return run->builder->columns[MAX(core_type, 0)];

    struct import_column *const column = run->kind == COLUMN_CPU
                                             ? run_builder_cpu(run->builder, ids.number)
                                             : find_named_column(run, printed, &ids);

    column->socket = ids.socket;
    column->die = ids.die;
    column->core = ids.core;
    column->node = ids.node;
    if (core_type >= 0)
        perf_note_type(run, column, core_type,
                       !count->is_metric_only && *count->value != '<' &&
                           strpbrk(count->value, "123456789"));
    return column;
}

static struct parsed_number read_value(const struct perf_run *run, const struct perf_count *count,
                                       const struct perf_name *name)
{
    struct parsed_number number = number_read(count->value, run->report->marks);

    if (perf_has_value(count, PERF_NOT_COUNTED) || perf_has_value(count, PERF_NOT_SUPPORTED))
        return number;
    /* A value with leading zeros is what is left of a number that was split. */
    if (*count->value == '0' && isdigit((unsigned char)count->value[1]))
        number.status = NUMBER_MALFORMED;
    /* A count without a unit is whole, so "1,234" is refused rather than read as 1.234. */
    else if (!*count->unit && !name->is_clock && number.decimals &&
             number_read(count->value, MARK_UNKNOWN).status == NUMBER_AMBIGUOUS)
        number.status = NUMBER_AMBIGUOUS;
    if (number.status != NUMBER_OK)
        import_refuse_number(run->builder->import, count->value, number.status);
    return number;
}

/* A clock may lack its unit, which is milliseconds in old versions and nanoseconds in new ones. */
static const char *unit_of(const struct perf_count *count, const struct perf_name *name,
                           struct parsed_number number)
{
    if (*count->unit || !name->is_clock || isnan(number.value))
        return count->unit;

    /* The milliseconds have six decimals, but so has every number in JSON. */
    const char *const mark = strrchr(count->value, '.') ?: strrchr(count->value, ',');
    const bool has_six_decimals = mark && strlen(mark) == strlen(".000000");

    return number.decimals || (has_six_decimals && count->form != PERF_JSON) ? "msec" : "ns";
}

double perf_cpu_time_s(const struct perf_run *run, const struct perf_count *count)
{
    if (!strstr(count->event, "-clock"))
        return NAN;

    const struct perf_name name = perf_parse_name(count->event);
    const struct parsed_number number = number_read(count->value, run->report->marks);
    const double unit_s = strcmp(unit_of(count, &name, number), "ns") == 0 ? 1e-9 : 1e-3;

    return name.is_clock ? number.value * unit_s : NAN;
}

static void describe_event(const struct perf_run *run, const struct perf_count *count,
                           const struct perf_name *name, struct import_event *event)
{
    event->needs_kernel = perf_needs_kernel(name);
    event->omits_zeros = run->kind == COLUMN_THREAD;
    if (run->is_by_type && !*name->core_pmu)
        event->domain = DOMAIN_MACHINE;
    /* Each thread of a core shows the whole core's count, and the file does not pair them. */
    if (run->kind == COLUMN_CPU && strstr(count->event, ",percore"))
        event->aggregation = AGGREGATE_NONE;
    /* Events such as duration_time are of the whole run, but --per-thread repeats them. */
    if (name->is_clock && strstr(name->plain, "_time"))
        event->aggregation = AGGREGATE_MAX;
    /* perf leaves out a spread of 0, and it keeps no spread for each column. */
    if (run->kind == COLUMN_ALL && isnan(count->time_s))
        event->spread = run->spread_factor *
                        (isnan(count->spread) && run->report->run_count ? 0 : count->spread);
}

static void add_value(struct perf_run *run, const struct perf_count *count,
                      const struct perf_name *name, const struct import_column *column)
{
    struct run_builder *const builder = run->builder;
    struct import_event *const event =
        run_builder_next_event(builder, EVENT_SHOWN, count->event, column);
    struct parsed_number number = read_value(run, count, name);

    describe_event(run, count, name, event);
    event->unit = *event->unit ? event->unit : unit_of(count, name, number);
    number.value /= run->divisor;
    number.decimals += run->divisor > 1 ? DECIMALS_OF_A_MEAN : 0;
    if (perf_has_value(count, PERF_NOT_SUPPORTED)) {
        /* The plain name gets an event without samples, so its metrics show as unsupported. */
        if (*name->plain && !name_index_find(&run->names, name->plain) &&
            builder->mode != MODE_UNKNOWN)
            run_builder_event(builder, EVENT_HIDDEN, name->plain, "");
        return;
    }

    struct import_sample *const sample = run_builder_put(builder, event, column, number);

    sample->coverage = count->coverage * run->coverage;
    if (strcmp(name->plain, "duration_time") == 0 && isnan(count->time_s) && !builder->ends_ns[0]) {
        run_builder_set_end(builder, 0, number.value / (double)NS_PER_S);
        builder->time_spread = event->spread;
    }
    if (strcmp(event->name, count->event) == 0)
        perf_add_aliases(run, name, event, column);
}

void perf_add_count(struct perf_run *run, const struct perf_count *count)
{
    const struct perf_name name = perf_parse_name(count->event);

    run->builder->import->line_number = count->line_number;

    const struct import_column *const column = find_column(run, count, perf_type_of(run, &name));

    if (!count->is_metric_only)
        add_value(run, count, &name, column);
    perf_add_imported_metrics(run, count, &name, column);
}
