/* Imports the tracepoint power:pstate_sample, as perf script, trace-cmd or ftrace prints it. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "import/builder/formulas.h"
#include "percore/base/heap.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/source/pstate.h"
#include "percore/source/sources.h"

#define EVENT_NAME "pstate_sample:"
#define TRACE_FIELD_LIMIT 1e15
#define LATEST_TIME_S 4e9                     /* Some trace clocks count from 1970. */
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS) /* the period at which the driver samples */
#define MOST_CELLS 500000                     /* intervals times CPUs */

enum trace_field {
    CORE_BUSY,
    STATE,
    FROM,
    TO,
    MPERF,
    APERF,
    TSC,
    FREQ,
    FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = {
    "core_busy=", "state=", "from=", "to=", "mperf=", "aperf=", "tsc=", "freq="};

struct trace_entry {
    struct pstate_record record;
    struct import_column *cpu;
    size_t line_number;
};

struct traced_cpu {
    struct pstate_sums sums; /* of the current interval */
    bool has_record;
    uint64_t last_record_ns;
};

struct trace {
    struct run_builder *builder;
    struct trace_entry *entries;
    size_t count;
    double named_base_khz;       /* from the name of the CPU; or 0 */
    double weighted_khz, weight; /* Their ratio is the base clock that the records show. */
    bool has_lost;
};

/* Returns where the event's name stands in a line that holds a record; else NULL. */
static char *find_record(const char *line)
{
    char *const name = strstr(line, EVENT_NAME);

    return name && strstr(name, field_names[MPERF]) ? name : NULL;
}

static bool is_record(struct import *import)
{
    return find_record(import->line);
}

/* Reads "TASK [CPU] TIME:" from its end, since the name of the task may hold anything. */
static bool read_prefix(struct fields words, unsigned *cpu, double *time_s)
{
    bool has_time = false;

    for (size_t i = words.count; i--;) {
        char *const word = words.at[i];
        const size_t length = strlen(word);

        if (length < 2 || word[length - 1] != (has_time ? ']' : ':'))
            continue;
        word[length - 1] = '\0';
        if (has_time && *word == '[')
            return number_read_id(word + 1, cpu);
        if (!has_time && strchr(word, '.')) {
            *time_s = number_read_plain(word).value;
            has_time = *time_s >= 0 && *time_s < LATEST_TIME_S;
        }
    }
    return false;
}

/* Returns the value of the last word that starts with the field's name, or NaN without one. */
static double read_field(struct import *import, struct fields words, const char *name)
{
    double value = NAN;
    uint64_t number;

    for (size_t i = 0; i < words.count; i++) {
        if (!text_starts_with(words.at[i], name))
            continue;
        if (number_parse(words.at[i] + strlen(name), &number) &&
            (double)number <= TRACE_FIELD_LIMIT)
            value = (double)number;
        else
            import_fail(import, "'%.80s' has no number below %g", words.at[i], TRACE_FIELD_LIMIT);
    }
    return value;
}

/* freq is the base clock times APERF/MPERF or, in Linux 3.14, times core_busy in whole percent. */
static void learn_base_clock(struct trace *trace, const double *values)
{
    const double share =
        isnan(values[TSC]) ? values[CORE_BUSY] / 100 : values[APERF] / values[MPERF];

    if (isfinite(share) && share > 0) {
        trace->weighted_khz += values[MPERF] * values[FREQ] / share;
        trace->weight += values[MPERF];
    }
}

static void read_record(struct trace *trace, char *prefix, char *name)
{
    struct import *const import = trace->builder->import;
    const struct fields words = import_split(import, name, ' ');
    double values[FIELD_COUNT], time_s = 0;
    unsigned cpu = 0;

    for (enum trace_field field = 0; field < FIELD_COUNT; field++)
        values[field] = read_field(import, words, field_names[field]);
    values[TO] = isnan(values[TO]) ? values[STATE] : values[TO];
    *name = '\0';
    if (isnan(values[TO] + values[MPERF] + values[FREQ]))
        import_fail(import, "the record lacks its state, mperf or freq");
    if (!read_prefix(import_split(import, prefix, ' '), &cpu, &time_s))
        import_fail(import, "the record lacks its [CPU] or time; perf script prints both with "
                            "-F +cpu,+time");
    if (import->has_failed)
        return;
    if (!trace->count && import->label)
        trace->builder->label = import->label;
    learn_base_clock(trace, values);
    *HEAP_PUSH(trace->entries, trace->count) = (struct trace_entry){
        .record = {.time_ns = (uint64_t)(time_s * 1e6 + 0.5) * NS_PER_US,
                   .has_from = !isnan(values[FROM]),
                   .from = isnan(values[FROM]) ? 0 : (uint64_t)values[FROM],
                   .to = (uint64_t)values[TO],
                   .mperf = (uint64_t)values[MPERF],
                   .tsc = isnan(values[TSC]) ? 0 : (uint64_t)values[TSC],
                   .khz = (uint64_t)values[FREQ]},
        .cpu = run_builder_cpu(trace->builder, cpu),
        .line_number = import->line_number,
    };
}

/* Returns the end of the NAME=VALUE words that follow the event's name. */
static char *end_of_fields(char *name)
{
    for (char *end = name + strlen(EVENT_NAME);;) {
        char *const word = end + strspn(end, BLANKS);
        const size_t length = strcspn(word, BLANKS);

        if (!memchr(word, '=', length))
            return end;
        end = word + length;
    }
}

/* A line holds several records if the line breaks were lost, as may happen in pasting. */
static void read_records(struct trace *trace, struct import *import)
{
    for (char *prefix = import->line, *name = find_record(prefix); name;) {
        char *const end = end_of_fields(name);
        char *const next = strstr(end + (*end != '\0'), EVENT_NAME);

        if (next)
            *end = '\0';
        /* freq is the last field and never below 100 MHz, so a shorter one has been cut. */
        if (!next && import->is_cut_short && trace->count &&
            strlen(strstr(name, field_names[FREQ]) ?: "") < strlen("freq=100000"))
            import_note(import, "the last record is cut short, and left out");
        else
            read_record(trace, prefix, name);
        prefix = end + 1;
        name = next;
    }
}

/* Reads the host and the CPU's name from the comments of perf script --header. */
static void read_comment(struct trace *trace, char *line)
{
    struct run_builder *const builder = trace->builder;
    char *const colon = strchr(line, ':');

    if (colon && text_starts_with(line, "# hostname"))
        builder->host = arena_strdup(&builder->arena, text_trim(colon + 1));
    if (!colon || !text_starts_with(line, "# cpudesc"))
        return;
    builder->cpu_name = arena_strdup(&builder->arena, text_trim(colon + 1));

    const char *const at = strstr(colon, "@ ");
    const double ghz = at && strstr(at, "GHz") ? strtod(at + 1, NULL) : 0;

    trace->named_base_khz = ghz > 0 && ghz < 100 ? ghz * 1e6 : 0;
}

static int order_entries(const void *left, const void *right)
{
    const struct trace_entry *const a = left, *const b = right;

    if (a->record.time_ns != b->record.time_ns)
        return a->record.time_ns < b->record.time_ns ? -1 : 1;
    return a->line_number < b->line_number ? -1 : 1;
}

/* A record of Linux 3.14 has no TSC, so that is computed from the time since the last record. */
static void add_record(struct traced_cpu *cpu, struct pstate_record record, double base_khz)
{
    if (!record.tsc && cpu->has_record)
        record.tsc =
            (uint64_t)fmin(base_khz * (double)(record.time_ns - cpu->last_record_ns) / NS_PER_MS,
                           TRACE_FIELD_LIMIT);
    pstate_add(&cpu->sums, &record);
    if (!record.tsc)
        cpu->sums.totals[PSTATE_MPERF].count -= record.mperf;
    cpu->has_record = true;
    cpu->last_record_ns = record.time_ns;
}

/* Moves the sums of a CPU into the latest interval. */
static void put_sums(struct run_builder *builder, struct pstate_sums *sums,
                     const struct import_column *cpu, double base_khz)
{
    for (enum pstate_total total = 0; total < PSTATE_TOTAL_COUNT; total++) {
        const struct quantity *const quantity = &pstate_source.quantities[total];
        const double count = (double)sums->totals[total].count;
        const double mean = count / ((double)sums->totals[total].counted_ns / NS_PER_US);

        if (total == PSTATE_LOST)
            continue;

        struct import_event *const event =
            run_builder_event(builder, EVENT_SHOWN, quantity->name, "");

        event->scale = quantity->scale;
        event->aggregation = quantity->aggregation;
        event->level = quantity->level;
        run_builder_put(builder, event, cpu,
                        quantity->level
                            ? (struct parsed_number){isinf(mean) ? NAN : mean, .decimals = 6}
                            : (struct parsed_number){.value = count});
    }
    memset(sums->totals, 0, sizeof(sums->totals));

    struct import_event *const base =
        run_builder_event(builder, EVENT_HIDDEN, "cpufreq.nominal", "");

    base->aggregation = AGGREGATE_MEAN;
    base->level = true;
    run_builder_put(builder, base, cpu,
                    (struct parsed_number){.value = base_khz > 0 ? round(base_khz / 1000) : NAN});
}

/* Returns the driver's period times a power of ten, so that the run stays near the file's size. */
static uint64_t choose_interval_ns(const struct trace *trace, uint64_t length_ns)
{
    const size_t most_intervals =
        MIN(2 * trace->count + 1000, MOST_CELLS) / trace->builder->column_count + 1;
    uint64_t interval_ns = SHORTEST_INTERVAL_NS;

    while (length_ns / interval_ns > most_intervals)
        interval_ns *= 10;
    return interval_ns;
}

/* Sums the records, which must be sorted by time, up into intervals of equal length. */
static void add_intervals(const struct trace *trace)
{
    struct run_builder *const builder = trace->builder;
    const double learnt_khz = trace->weight > 0 ? trace->weighted_khz / trace->weight : 0;
    const double base_khz = trace->named_base_khz > 0 ? trace->named_base_khz : learnt_khz;
    struct traced_cpu *const cpus =
        ARENA_NEW(&builder->arena, struct traced_cpu, builder->column_count);
    const struct trace_entry *next = trace->entries, *const end = next + trace->count;
    /* A record covers the time before it, so the run starts before its first record. */
    const double lead_ns = base_khz > 0 ? (double)next->record.tsc / base_khz * NS_PER_MS : 0;
    const uint64_t start_ns =
        next->record.time_ns - (uint64_t)fmin(lead_ns, (double)next->record.time_ns);
    const uint64_t length_ns = end[-1].record.time_ns - start_ns;
    const uint64_t interval_ns = choose_interval_ns(trace, length_ns);

    /* Each CPU starts in the state that its first record comes from. */
    for (const struct trace_entry *entry = end; entry-- > next;)
        cpus[entry->cpu->index].sums = (struct pstate_sums){
            .time_ns = start_ns, .has_state = entry->record.has_from, .state = entry->record.from};
    for (uint64_t time_ns = 0; next < end;) {
        time_ns = MIN(time_ns + interval_ns, length_ns);
        run_builder_add_interval(builder, seconds_from_ns(time_ns));
        for (; next < end && next->record.time_ns - start_ns <= time_ns; next++)
            add_record(&cpus[next->cpu->index], next->record, base_khz);
        for (size_t i = 0; i < builder->column_count; i++) {
            pstate_advance(&cpus[i].sums, start_ns + time_ns);
            put_sums(builder, &cpus[i].sums, builder->columns[i], base_khz);
        }
    }
}

/* The events have the names of the live P-state source, so its group's metrics apply. */
static void add_metrics(struct run_builder *builder)
{
    const struct group *const group = run_builder_built_in_group(builder);

    builder->group->summary = group->summary;
    builder->group->help = group->help;
    for (size_t i = 0; i < group->metric_count; i++)
        run_builder_add_metric(builder, group->metrics[i].name,
                               run_builder_bind(builder, group->metrics[i].formula, NULL));
    run_builder_add_evidence(builder, "Busy [%]", "min(100,100*pstate.mperf/pstate.tsc)");
    run_builder_add_evidence(builder, "Clock [MHz]", "pstate.weighted_mhz/pstate.weight");
    run_builder_add_evidence(builder, "Base clock [MHz]", "cpufreq.nominal");
}

static void read_trace(struct import *import)
{
    struct trace trace = {.builder = run_builder_new(import)};

    run_builder_use_group(trace.builder, "PSTATE");
    trace.builder->scope = SCOPE_SYSTEM;
    trace.builder->mode = MODE_ALL;
    while (import_next_line(import)) {
        if (is_record(import))
            read_records(&trace, import);
        else if (*import->line == '#')
            read_comment(&trace, import->line);
        else if (strstr(import->line, EVENT_NAME) || strstr(import->line, field_names[MPERF]))
            import_note(import, "this is only a part of a record, and is left out");
        else
            trace.has_lost |= strstr(import->line, "[LOST ") ||
                              strstr(import->line, "PERF_RECORD_LOST") ||
                              strstr(import->line, "EVENTS DROPPED");
    }
    if (!import->has_failed && trace.has_lost)
        note("%s tells of lost records; the rows rest on those that arrived", import->store->name);
    if (!import->has_failed && trace.count) {
        qsort(trace.entries, trace.count, sizeof(*trace.entries), order_entries);
        add_intervals(&trace);
        add_metrics(trace.builder);
    }
    free(trace.entries);
    run_builder_finish(trace.builder);
}

IMPORT_FORMAT(pstate_trace_format, "power:pstate_sample", is_record, read_trace);
