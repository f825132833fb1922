/* perf stat: finds the reports in a log, and where one run ends and the next begins. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "perf.h"

enum {
    MOST_PERIODS_TRIED = 64,
    MOST_CGROUPS = 1024,
};

struct log {
    struct import *import;
    bool has_headers; /* then lines of text outside a report are a program's */

    /* The block at hand: a report, a series of intervals, or lines that follow one another. */
    struct arena arena;
    struct perf_report report;
    struct perf_count *counts;
    size_t count, capacity;
    size_t unbroken_count; /* those before the first line of another kind */
    bool is_broken, has_ended;

    double sum_of_intervals; /* of the first event of the block before; or NaN */
};

static bool is_same_event(const struct perf_count *a, const struct perf_count *b)
{
    return strcmp(a->event, b->event) == 0 && strcmp(a->place, b->place) == 0 &&
           strcmp(a->cgroup, b->cgroup) == 0;
}

/* Runs of -x have nothing between them, and a run may count an event twice. Only the order tells.
 */
static size_t lines_of_a_run(const struct perf_count *counts, size_t count)
{
    for (size_t period = 1, tried = 0; period < count && tried < MOST_PERIODS_TRIED; period++) {
        size_t same = 0;

        while (period + same < count && is_same_event(&counts[same], &counts[period + same]))
            same++;
        if (period + same == count && same >= period)
            return period;
        tried += same > 0;
    }
    return count;
}

static bool add_each_cgroup(struct log *log, const struct perf_count *counts, size_t count)
{
    struct name_index seen = {0};
    struct perf_count *chosen = NULL;
    bool has_cgroups = false;

    for (size_t i = 0; i < count; i++)
        has_cgroups |= *counts[i].cgroup != '\0';
    if (!has_cgroups)
        return perf_add_run(log->import, &log->report, counts, count);
    for (size_t first = 0, cgroup_count = 0; first < count; first++) {
        void **const slot = name_index_slot(&log->arena, &seen, counts[first].cgroup);
        size_t chosen_count = 0;

        if (*slot)
            continue;
        if (++cgroup_count > MOST_CGROUPS)
            return import_fail(log->import, "a run has more than %d cgroups", MOST_CGROUPS);
        *slot = log;
        chosen = chosen ?: ARENA_NEW(&log->arena, struct perf_count, count);
        for (size_t i = first; i < count; i++)
            if (strcmp(counts[i].cgroup, counts[first].cgroup) == 0)
                chosen[chosen_count++] = counts[i];
        if (!perf_add_run(log->import, &log->report, chosen, chosen_count))
            return false;
    }
    return true;
}

static double sum_of_first_event(const struct log *log)
{
    double sum = 0;
    struct figure figure;

    for (size_t i = 0; i < log->count; i++)
        if (is_same_event(log->counts, &log->counts[i]) &&
            figure_read(log->counts[i].value, log->report.marks, &figure) == FIGURE_OK)
            sum += figure.value;
    return sum;
}

static bool add_runs(struct log *log)
{
    const bool has_intervals = !isnan(log->counts->time_s);
    const double sum = sum_of_first_event(log);
    /* --summary repeats what the intervals told, but for their rounding. */
    const bool is_summary = !has_intervals && fabs(sum - log->sum_of_intervals) <= sum / 100;
    const size_t period = has_intervals || log->report.run_count
                              ? log->count
                              : lines_of_a_run(log->counts, log->count);

    log->sum_of_intervals = has_intervals ? sum : NAN;
    for (size_t first = 0; first < log->count && !is_summary; first += period)
        if (!add_each_cgroup(log, log->counts + first, MIN(period, log->count - first)))
            return false;
    return true;
}

static bool end_block(struct log *log)
{
    const size_t line_number = log->import->line_number;
    bool is_sure = log->report.run_count;

    /* Without its last line, nothing tells a report from a program's output after it. */
    if (log->report.run_count && !log->has_ended)
        while (log->count > log->unbroken_count && !log->counts[log->count - 1].is_sure)
            log->count--;
    for (size_t i = 0; i < log->count; i++) {
        is_sure |= log->counts[i].is_sure;
        log->report.marks |= log->counts[i].marks;
    }

    const bool added = !is_sure || !log->count || add_runs(log);

    log->import->line_number = line_number;
    arena_free(&log->arena);
    *log = (struct log){
        .import = log->import,
        .has_headers = log->has_headers,
        .counts = log->counts,
        .capacity = log->capacity,
        .report = {.scope = SCOPE_UNKNOWN,
                   .elapsed_s = NAN,
                   .elapsed_spread = NAN,
                   .user_s.value = NAN,
                   .system_s.value = NAN},
        .sum_of_intervals = log->sum_of_intervals,
    };
    return added;
}

static bool continues_block(const struct log *log, const struct perf_count *count)
{
    const struct perf_count *const last = log->count ? &log->counts[log->count - 1] : NULL;

    if (log->report.run_count)
        return !log->has_ended && count->form == PERF_TEXT && isnan(count->time_s);
    if (!last)
        return true;
    if (count->form != last->form || isnan(count->time_s) != isnan(last->time_s) ||
        !*count->place != !*last->place)
        return false;
    return isnan(count->time_s) ? !log->is_broken : count->time_s >= last->time_s;
}

static bool add_count(struct log *log, struct perf_count count)
{
    const char **const texts[] = {&count.place, &count.value, &count.unit, &count.event,
                                  &count.cgroup};

    if (!continues_block(log, &count) && !end_block(log))
        return false;
    if (!log->count && !log->report.run_count)
        log->report.label = log->import->label;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = **texts[i] ? arena_strdup(&log->arena, *texts[i]) : "";
    count.line_number = log->import->line_number;
    if (log->count == log->capacity) {
        log->capacity = 2 * log->capacity + 16;
        log->counts = must_have(reallocarray(log->counts, log->capacity, sizeof(count)));
    }
    log->counts[log->count++] = count;
    log->unbroken_count += !log->is_broken;
    return true;
}

enum line_kind {
    LINE_OTHER,
    LINE_COUNT,
    LINE_REMARK, /* perf's own, but only a ratio */
};

/* Each form may change the line, so each gets a copy of its own. */
static enum line_kind read_forms(struct import *import, struct arena *scratch, const char *line,
                                 struct perf_count *count)
{
    const bool may_be_csv = import_separator(line);

    import->line = arena_strdup(scratch, line);
    if (*line == '{')
        return perf_read_json(import, scratch, count)                            ? LINE_COUNT
               : strstr(line, "\"metric-") && !strstr(line, "\"counter-value\"") ? LINE_REMARK
                                                                                 : LINE_OTHER;
    if (may_be_csv && perf_read_csv(import, count))
        return LINE_COUNT;
    import->line = arena_strdup(scratch, line);
    if (may_be_csv && perf_is_csv_ratio(import))
        return LINE_REMARK;
    import->line = arena_strdup(scratch, line);
    return perf_read_text(import, count) ? LINE_COUNT
           : strchr(line, '#')           ? LINE_REMARK
                                         : LINE_OTHER;
}

static enum line_kind read_line(struct import *import, struct arena *scratch,
                                struct perf_count *count)
{
    char *const line = import->line;
    const enum line_kind kind = read_forms(import, scratch, line, count);

    import->line = line;
    return kind;
}

/* A ratio on a line of its own ends with the spread and coverage of the event above it. */
static void add_remark(struct log *log, const struct perf_count *remark)
{
    struct perf_count *const last = log->count ? &log->counts[log->count - 1] : NULL;

    if (!last || last->form != PERF_TEXT || log->has_ended || log->is_broken)
        return;
    last->spread = isnan(last->spread) ? remark->spread : last->spread;
    last->coverage = last->coverage < 1 ? last->coverage : remark->coverage;
    last->marks |= remark->marks;
}

static bool take_count(struct log *log, const struct perf_count *count)
{
    const bool in_report = log->report.run_count && !log->has_ended;

    if (count->form == PERF_TEXT && isnan(count->time_s) && !in_report &&
        (log->has_headers || (!count->is_sure && (!log->count || log->is_broken)))) {
        log->is_broken = log->count;
        return true;
    }
    return add_count(log, *count);
}

static bool take_line(struct log *log, struct arena *scratch)
{
    struct import *const import = log->import;
    struct perf_count count = {.spread = NAN, .coverage = 1};

    if (text_starts_with(import->line, "# started on")) {
        const bool ended = end_block(log);

        log->sum_of_intervals = NAN;
        return ended;
    }
    if (perf_read_header(scratch, import->line, &(struct perf_report){0})) {
        if (isdigit((unsigned char)*import->line))
            return import_fail(import, "a time or number before each line would be taken for a "
                                       "count; cut it off");
        if (!end_block(log))
            return false;
        log->report.label = import->label;
        return perf_read_header(&log->arena, import->line, &log->report);
    }
    if (log->count && log->counts->form == PERF_TEXT && isnan(log->counts->time_s) &&
        perf_read_footer(import->line, &log->report))
        return log->has_ended = true;
    switch (read_line(import, scratch, &count)) {
    case LINE_COUNT:
        return take_count(log, &count);
    case LINE_REMARK:
        add_remark(log, &count);
        return true;
    default:
        if (*import->line == '{' && strstr(import->line, "\"counter-value\"")) {
            if (!import->is_cut_short)
                return import_fail(import,
                                   "this count is not valid JSON, or lacks its event or value");
            import_note(import, "the last line is cut short, and left out");
        }
        log->is_broken |= log->count && (*import->line || log->counts->form == PERF_TEXT);
        return true;
    }
}

static bool is_header(struct import *import)
{
    return perf_read_header(&import->arena, import->line, &(struct perf_report){0});
}

static bool is_perf_line(struct import *import)
{
    struct arena scratch = {0};
    struct perf_count count;
    const bool is_count = read_line(import, &scratch, &count) == LINE_COUNT && count.is_sure;

    arena_free(&scratch);
    return is_count || is_header(import);
}

static bool read_log(struct import *import)
{
    struct log log = {.import = import, .sum_of_intervals = NAN};
    bool read = end_block(&log);

    log.has_headers = memmem(import->next, (size_t)(import->end - import->next),
                             "counter stats for", strlen("counter stats for"));
    while (read && import_next_line(import)) {
        struct arena scratch = {0};

        read = take_line(&log, &scratch);
        arena_free(&scratch);
    }
    read = read && end_block(&log);
    arena_free(&log.arena);
    free(log.counts);
    if (read && !import->store->run_count)
        return error_set(import->error, STATUS_BAD_INPUT,
                         "no counts were found; perf stat leaves them out with --metric-only or "
                         "-n, and lines with a prefix are not read");
    return read;
}

IMPORT_FORMAT(perf_stat_format, "perf stat", is_perf_line, read_log);
