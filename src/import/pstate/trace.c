/* power:pstate_sample, as perf script, trace-cmd or ftrace prints it. */
#include "intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/note.h"
#include "percore/base/number.h"

#define EVENT_NAME "pstate_sample:"
#define BLANKS " \t"
#define LONGEST_S 4e9 /* some clocks count from 1970 */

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
static bool read_prefix(struct import *import, char *text, unsigned *cpu, double *time_s)
{
    const struct fields words = import_split(import, text, ' ');
    bool has_time = false;

    for (size_t i = words.count; i--;) {
        char *const word = words.at[i];
        const size_t length = strlen(word);
        struct parsed_number time;

        if (length < 2 || word[length - 1] != (has_time ? ']' : ':'))
            continue;
        word[length - 1] = '\0';
        if (has_time && *word == '[')
            return number_read_id(word + 1, cpu);
        if (!has_time && strchr(word, '.') && number_read_plain(word, &time) == NUMBER_OK &&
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

static bool read_record(struct trace *trace, char *prefix, char *name, bool is_last)
{
    struct import *const import = trace->draft->import;
    double values[FIELD_COUNT] = {0}, time_s = 0;
    unsigned cpu;

    /* The clock comes last, and is never below 100 MHz. */
    if (is_last && import->is_cut_short && trace->count &&
        strlen(strstr(name, field_names[FREQ]) ?: "") < strlen("freq=100000")) {
        import_note(import, "the last record is cut short, and left out");
        return true;
    }
    if (!read_fields(import, name, values))
        return false;
    *name = '\0';
    if (!read_prefix(import, prefix, &cpu, &time_s))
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
        .place = run_builder_cpu(trace->draft, cpu),
        .line_number = import->line_number,
    };

    learn_base_clock(trace, values);
    *HEAP_PUSH(trace->entries, trace->count) = entry;
    return entry.place;
}

/* The end of the words with a '=' that follow the event's name. */
static char *end_of_fields(char *name)
{
    char *end = name + strlen(EVENT_NAME);

    for (;;) {
        char *const word = end + strspn(end, BLANKS);
        const size_t length = strcspn(word, BLANKS);

        if (!memchr(word, '=', length))
            return end;
        end = word + length;
    }
}

/* A line holds several records if its breaks were lost, as in pasting. */
static bool read_records(struct trace *trace, char *prefix, char *name)
{
    while (name) {
        char *const end = end_of_fields(name), *const next =
                                                   strstr(end + (*end != '\0'), EVENT_NAME);

        if (next)
            *end = '\0';
        if (!read_record(trace, prefix, name, !next))
            return false;
        prefix = end + 1;
        name = next;
    }
    return true;
}

/* perf script --header. */
static void read_comment(struct trace *trace, char *line)
{
    struct run_builder *const draft = trace->draft;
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

static bool read_trace(struct import *import)
{
    struct trace trace = {.draft = run_builder_new(import, "")};
    bool read = run_builder_use_group(trace.draft, "PSTATE");

    trace.draft->scope = SCOPE_SYSTEM;
    trace.draft->mode = MODE_ALL;
    while (read && import_next_line(import)) {
        char *const name = find_fields(import->line);

        if (*import->line == '#' && !name)
            read_comment(&trace, import->line);
        else if (name)
            read = read_records(&trace, import->line, name);
        else if (strstr(import->line, EVENT_NAME) || strstr(import->line, field_names[MPERF]))
            import_note(import, "this is only a part of a record, and is left out");
        else
            trace.has_lost |= strstr(import->line, "[LOST ") ||
                              strstr(import->line, "PERF_RECORD_LOST") ||
                              strstr(import->line, "EVENTS DROPPED");
    }
    if (read && trace.has_lost)
        note("%s tells of lost records; the rows rest on those that arrived", import->store->name);
    read = read && (!trace.count || trace_reduce(&trace));
    free(trace.entries);
    return run_builder_finish_if(trace.draft, read);
}

IMPORT_FORMAT(pstate_trace_format, "power:pstate_sample", is_record, read_trace);
