/* power:pstate_sample, as perf script, trace-cmd or ftrace prints it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "draft.h"
#include "percore/base/number.h"
#include "percore/source/pstate.h"

#define EVENT_NAME "pstate_sample:"
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS) /* the driver's own */
#define LONGEST_S 4e9                         /* some clocks count from 1970 */
#define LARGEST_FIELD 1e15

enum {
    MOST_CELLS = 500000, /* intervals times CPUs */
};

enum field {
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

struct entry {
    struct pstate_record record;
    struct place *place;
    size_t line_number;
};

struct trace {
    struct draft *draft;
    struct entry *entries;
    size_t count;
    double named_base_khz;   /* from the CPU's name; or 0 */
    double base_khz, weight; /* a weighted sum over the records */
    bool has_lost;
};

/* One CPU, while its records are reduced. */
struct cpu_state {
    struct pstate_tally tally;
    bool has_record;
    uint64_t last_record_ns;
};

static char *find_fields(const char *line)
{
    char *const name = strstr(line, EVENT_NAME);

    return name && strstr(name, field_names[MPERF]) ? name : NULL;
}

static bool is_record(struct import *import)
{
    return find_fields(import->line);
}

/* The task's name comes first and may hold anything, so the CPU and time are found from the end. */
static bool read_prefix(struct import *import, unsigned *cpu, double *time_s)
{
    const struct fields words = import_split(import, import->line, ' ');
    bool has_time = false;

    for (size_t i = words.count; i--;) {
        char *const word = words.at[i];
        const size_t length = strlen(word);
        struct figure time;

        if (length < 2 || word[length - 1] != (has_time ? ']' : ':'))
            continue;
        word[length - 1] = '\0';
        if (has_time && *word == '[')
            return figure_read_id(word + 1, cpu);
        if (!has_time && strchr(word, '.') && figure_read_plain(word, &time) == FIGURE_OK &&
            time.value >= 0 && time.value < LONGEST_S) {
            *time_s = time.value;
            has_time = true;
        }
    }
    return false;
}

static bool read_fields(struct import *import, char *text, double *values)
{
    const struct fields words = import_split(import, text, ' ');

    for (enum field field = 0; field < FIELD_COUNT; field++) {
        values[field] = NAN;
        for (size_t i = 0; i < words.count; i++) {
            uint64_t value;

            if (!text_starts_with(words.at[i], field_names[field]))
                continue;
            if (!number_parse(words.at[i] + strlen(field_names[field]), &value) ||
                (double)value > LARGEST_FIELD)
                return import_fail(import, "'%.80s' has no number below %g", words.at[i],
                                   LARGEST_FIELD);
            values[field] = (double)value;
        }
    }
    values[TO] = isnan(values[TO]) ? values[STATE] : values[TO];
    return !isnan(values[TO] + values[MPERF] + values[FREQ]) ||
           import_fail(import, "the record lacks its state, mperf or freq");
}

/* Linux 3.14 made freq from core_busy, in whole percent of the base clock; later ones from APERF.
 */
static void learn_base_clock(struct trace *trace, const double *values)
{
    const double share =
        isnan(values[TSC]) ? values[CORE_BUSY] / 100 : values[APERF] / values[MPERF];

    if (isfinite(share) && share > 0) {
        trace->base_khz += values[MPERF] * values[FREQ] / share;
        trace->weight += values[MPERF];
    }
}

static bool read_record(struct trace *trace, char *name)
{
    struct import *const import = trace->draft->import;
    double values[FIELD_COUNT] = {0}, time_s = 0;
    unsigned cpu;

    /* The clock comes last, and is never below 100 MHz. */
    if (import->is_cut_short && trace->count &&
        strlen(strstr(name, field_names[FREQ]) ?: "") < strlen("freq=100000")) {
        import_note(import, "the last line is cut short, and left out");
        return true;
    }
    if (!read_fields(import, name, values))
        return false;
    *name = '\0';
    if (!read_prefix(import, &cpu, &time_s))
        return import_fail(
            import,
            "the record lacks its [CPU] or time; perf script prints both with -F +cpu,+time");
    if (!trace->count && import->label)
        trace->draft->label = import->label;

    const struct entry entry = {
        .record = {.time_ns = (uint64_t)(time_s * 1e6 + 0.5) * NS_PER_US,
                   .has_from = !isnan(values[FROM]),
                   .from = isnan(values[FROM]) ? 0 : (uint64_t)values[FROM],
                   .to = (uint64_t)values[TO],
                   .mperf = (uint64_t)values[MPERF],
                   .tsc = isnan(values[TSC]) ? 0 : (uint64_t)values[TSC],
                   .khz = (uint64_t)values[FREQ]},
        .place = draft_cpu(trace->draft, cpu),
        .line_number = import->line_number,
    };

    learn_base_clock(trace, values);
    *ARENA_PUSH(&import->arena, trace->entries, trace->count) = entry;
    return entry.place;
}

/* perf script --header. */
static void read_comment(struct trace *trace, char *line)
{
    struct draft *const draft = trace->draft;
    char *const colon = strchr(line, ':');

    if (colon && text_starts_with(line, "# hostname"))
        draft->host = arena_strdup(&draft->arena, text_trim(colon + 1));
    if (!colon || !text_starts_with(line, "# cpudesc"))
        return;
    draft->cpu_name = arena_strdup(&draft->arena, text_trim(colon + 1));

    const char *const at = strstr(colon, "@ ");
    const double ghz = at && strstr(at, "GHz") ? strtod(at + 1, NULL) : 0;

    trace->named_base_khz = ghz > 0 && ghz < 100 ? ghz * 1e6 : 0;
}

static int order_entries(const void *left, const void *right)
{
    const struct entry *const a = left, *const b = right;

    if (a->record.time_ns != b->record.time_ns)
        return a->record.time_ns < b->record.time_ns ? -1 : 1;
    return a->line_number < b->line_number ? -1 : 1;
}

/* A record of Linux 3.14 has no TSC, but the time since the one before it gives that. */
static void reduce(struct cpu_state *cpu, struct pstate_record record, double base_khz)
{
    if (!record.tsc && cpu->has_record)
        record.tsc = (uint64_t)fmin(
            base_khz * (double)(record.time_ns - cpu->last_record_ns) / NS_PER_MS, LARGEST_FIELD);
    pstate_add(&cpu->tally, &record);
    if (!record.tsc)
        cpu->tally.totals[PSTATE_MPERF].count -= record.mperf;
    cpu->has_record = true;
    cpu->last_record_ns = record.time_ns;
}

/* Moves what a CPU has gained into the latest interval. */
static bool put_gains(struct draft *draft, struct cpu_state *cpu, const struct place *place,
                      double base_khz)
{
    for (enum pstate_total total = 0; total < PSTATE_TOTAL_COUNT; total++) {
        const struct quantity *const quantity = &pstate_source.quantities[total];
        const struct reading gain = cpu->tally.totals[total];
        struct figure figure = {.value = (double)gain.count};

        if (total == PSTATE_LOST)
            continue;

        struct event *const event = draft_event(draft, EVENT_SHOWN, quantity->name, "");

        if (quantity->level)
            figure = (struct figure){figure.value / ((double)gain.counted_ns / NS_PER_US), 6};
        event->scale = quantity->scale;
        event->fold = quantity->fold;
        event->level = quantity->level;
        if (!draft_put(draft, event, place,
                       isinf(figure.value) ? (struct figure){.value = NAN} : figure))
            return false;
    }
    memset(cpu->tally.totals, 0, sizeof(cpu->tally.totals));

    struct event *const base = draft_event(draft, EVENT_HIDDEN, "cpufreq.nominal", "");

    base->fold = FOLD_MEAN;
    base->level = true;
    return draft_put(draft, base, place,
                     (struct figure){.value = base_khz > 0 ? round(base_khz / 1000) : NAN});
}

/* The driver's own pace, or a tenth of it and so on, so that the history stays near the file's
 * size. */
static uint64_t choose_interval(const struct trace *trace, uint64_t length_ns)
{
    const size_t most_intervals =
        MIN(2 * trace->count + 1000, MOST_CELLS) / trace->draft->place_count + 1;
    uint64_t interval_ns = SHORTEST_INTERVAL_NS;

    while (length_ns / interval_ns > most_intervals)
        interval_ns *= 10;
    return interval_ns;
}

static bool add_intervals(struct trace *trace, double base_khz)
{
    struct draft *const draft = trace->draft;
    struct cpu_state *const cpus = ARENA_NEW(&draft->arena, struct cpu_state, draft->place_count);
    const struct entry *next = trace->entries, *const end = next + trace->count;
    /* A record tells of the time before it. */
    const double lead_ns = base_khz > 0 ? (double)next->record.tsc / base_khz * NS_PER_MS : 0;
    const uint64_t start_ns =
        next->record.time_ns - (uint64_t)fmin(lead_ns, (double)next->record.time_ns);
    const uint64_t length_ns = end[-1].record.time_ns - start_ns;
    const uint64_t interval_ns = choose_interval(trace, length_ns);

    for (const struct entry *entry = end; entry-- > next;)
        cpus[entry->place->index].tally = (struct pstate_tally){
            .time_ns = start_ns, .has_state = entry->record.has_from, .state = entry->record.from};
    for (uint64_t time_ns = 0; next < end;) {
        time_ns = MIN(time_ns + interval_ns, length_ns);
        draft_add_interval(draft, seconds_from_ns(time_ns));
        for (; next < end && next->record.time_ns - start_ns <= time_ns; next++)
            reduce(&cpus[next->place->index], next->record, base_khz);
        for (size_t i = 0; i < draft->place_count; i++) {
            pstate_advance(&cpus[i].tally, start_ns + time_ns);
            if (!put_gains(draft, &cpus[i], draft->places[i], base_khz))
                return false;
        }
    }
    return true;
}

static void add_metrics(struct draft *draft)
{
    const struct group *const group = draft_built_in_group(draft);

    draft->groups->summary = group->summary;
    draft->groups->help = group->help;
    for (size_t i = 0; i < group->metric_count; i++) {
        const struct formula *const bound = draft_bind(draft, group->metrics[i].formula);

        if (bound)
            draft_add_metric(draft, group->metrics[i].name, bound);
    }
    draft_add_evidence(draft, "Busy [%]", "min(100,100*pstate.mperf/pstate.tsc)");
    draft_add_evidence(draft, "Clock [MHz]", "pstate.weighted_mhz/pstate.weight");
    draft_add_evidence(draft, "Base clock [MHz]", "cpufreq.nominal");
}

static bool read_trace(struct import *import)
{
    struct trace trace = {.draft = draft_new(import, "")};
    bool read = draft_use_group(trace.draft, "PSTATE");

    trace.draft->scope = SCOPE_SYSTEM;
    trace.draft->mode = MODE_ALL;
    while (read && import_next_line(import)) {
        char *const name = find_fields(import->line);

        if (*import->line == '#' && !name)
            read_comment(&trace, import->line);
        else if (name)
            read = read_record(&trace, name);
        else
            trace.has_lost |= strstr(import->line, "[LOST ") ||
                              strstr(import->line, "PERF_RECORD_LOST") ||
                              strstr(import->line, "EVENTS DROPPED");
    }
    if (read && trace.has_lost)
        note("%s tells of lost records; the rows rest on those that arrived", import->store->name);
    if (read && trace.count) {
        qsort(trace.entries, trace.count, sizeof(*trace.entries), order_entries);
        read = add_intervals(&trace, trace.named_base_khz > 0 ? trace.named_base_khz
                                     : trace.weight > 0       ? trace.base_khz / trace.weight
                                                              : 0);
        add_metrics(trace.draft);
    }
    return draft_finish_if(trace.draft, read);
}

IMPORT_FORMAT(pstate_trace_format, "power:pstate_sample", is_record, read_trace);
