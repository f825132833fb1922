#include "log.h"

#include <math.h>
#include <string.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"

enum {
    MANY_RUNS = 1024,
};

const struct perf_section perf_empty_section = {.report = {.scope = SCOPE_UNKNOWN,
                                                           .elapsed_s = NAN,
                                                           .elapsed_spread = NAN,
                                                           .user_s.value = NAN,
                                                           .system_s.value = NAN}};

static void add_skipped(struct skipped_lines *all, struct skipped_lines more)
{
    const size_t count = all->count + more.count;

    if (!all->count || (more.count && more.first_line_number < all->first_line_number))
        *all = more;
    all->count = count;
}

void perf_skip_line(const struct perf_log *log, struct skipped_lines *list, const char *cause)
{
    add_skipped(list, (struct skipped_lines){log->import->line_count, 1, cause});
}

struct perf_count *perf_last_count(const struct perf_log *log)
{
    return log->section.count ? &log->counts[log->section.count - 1] : NULL;
}

bool perf_is_in_report(const struct perf_section *section)
{
    return section->report.run_count && !section->has_ended;
}

static void push(struct perf_log *log, struct perf_count count)
{
    struct perf_section *const section = &log->section;
    const char **const texts[] = {&count.column, &count.unit, &count.event, &count.cgroup};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = perf_intern(&section->arena, &section->texts, *texts[i]);
    count.value = *count.value ? arena_strdup(&section->arena, count.value) : "";
    count.metrics = NULL;
    *HEAP_PUSH(log->counts, section->count) = count;
    section->unbroken_count += !section->is_broken;
    section->last_link = NULL;
    section->uncovered = NULL;
    if (count.is_sure) {
        add_skipped(&log->skipped, section->skipped);
        section->skipped = (struct skipped_lines){0};
    }
}

/* A report of -n has only the elapsed time, which becomes a count of perf's event for it. */
static void push_duration(struct perf_log *log)
{
    const struct perf_report *const report = &log->section.report;
    struct perf_count count = perf_empty_count;

    count.line_number = (uint32_t)log->import->line_count;
    count.value = arena_printf(&log->section.arena, "%.0f", report->elapsed_s * NS_PER_S);
    count.unit = "ns";
    count.event = "duration_time";
    count.spread = report->elapsed_spread;
    push(log, count);
}

/* Drops the section's counts after the first `kept`, as skipped lines. */
static void drop_counts(struct perf_log *log, size_t kept, const char *cause)
{
    if (kept < log->section.count)
        add_skipped(&log->skipped, (struct skipped_lines){log->counts[kept].line_number,
                                                          log->section.count - kept, cause});
    log->section.count = kept;
}

void perf_end_section(struct perf_log *log)
{
    struct perf_section *const section = &log->section;
    struct perf_report *const report = &section->report;
    bool is_sure = report->run_count, has_ratio_with_mark = false;
    size_t kept = section->count;

    /* If a report lacks its times, nothing tells its end from a program's output after it. */
    while (perf_is_in_report(section) && kept > section->unbroken_count &&
           !log->counts[kept - 1].is_sure)
        kept--;
    drop_counts(log, kept, "the report above lacks its last line, so this one may not be perf's");
    if (!kept && !section->skipped.count && !section->has_damage && report->elapsed_s >= 0)
        push_duration(log);
    if (section->has_ended)
        add_skipped(&log->skipped, section->skipped);
    for (size_t i = 0; i < section->count; i++) {
        is_sure |= log->counts[i].is_sure;
        report->marks |= log->counts[i].marks;
        has_ratio_with_mark |= log->counts[i].has_ratio_with_mark;
    }
    if (!is_sure)
        drop_counts(log, 0, STRAY);
    if (section->count) {
        report->has_cut_ratios =
            log->counts->form == PERF_CSV && !has_ratio_with_mark && !(report->marks & MARK_POINT);
        perf_add_section(log->import, report, log->counts, section->count, &log->sums);
    }
    arena_free(&section->arena);
    *section = perf_empty_section;
}

static bool continues_section(const struct perf_log *log, const struct perf_count *count)
{
    const struct perf_count *const last = perf_last_count(log);

    if (log->section.report.run_count)
        return !log->section.has_ended && count->form == PERF_TEXT && isnan(count->time_s);
    return !last ||
           (perf_may_follow(log, count) && !(isnan(count->time_s) && log->section.is_broken));
}

/* Lines take more memory than the runs that they make, so a long log of -x is added in parts. */
static bool holds_many_runs(struct perf_log *log, const struct perf_count *next)
{
    struct perf_section *const section = &log->section;

    if (section->count < 2 * section->checked_count + MANY_RUNS || section->report.run_count ||
        !isnan(next->time_s) || !perf_is_same_event(next, log->counts))
        return false;

    const size_t period = perf_lines_of_a_run(log->counts, section->count);

    section->checked_count = section->count;
    return section->count % period == 0 && section->count / period >= MANY_RUNS;
}

/* Appends a line's metrics to the last count. Text prints the percentage counted after the metrics,
 * and CSV and JSON print it before. */
static void add_metrics(struct perf_log *log, const struct perf_count *line)
{
    struct perf_section *const section = &log->section;
    struct perf_count *const last = &log->counts[section->count - 1];
    const double coverage = line->form == PERF_TEXT ? line->coverage : last->coverage;

    for (const struct perf_metric *it = line->metrics; it; it = it->next) {
        struct perf_metric *const metric = ARENA_COPY(&section->arena, it, 1);

        metric->name = perf_intern(&section->arena, &section->texts, it->name);
        metric->next = NULL;
        *(section->last_link ?: &last->metrics) = metric;
        section->last_link = &metric->next;
        section->uncovered = section->uncovered ?: metric;
    }
    for (; coverage < 1 && section->uncovered; section->uncovered = section->uncovered->next)
        section->uncovered->coverage_steps = (uint16_t)lround(coverage * IMPORT_COVERAGE_STEPS);
    last->has_ratio_with_mark |= line->has_ratio_with_mark;
    log->follows_count = true;
}

void perf_take_count(struct perf_log *log, const struct perf_count *count,
                     struct skipped_lines above)
{
    struct perf_section *const section = &log->section;
    const bool is_plain_text = count->form == PERF_TEXT && isnan(count->time_s);

    /* Outside a report, a line that reads as a count may well be the program's own output. */
    if (is_plain_text && !perf_is_in_report(section) && !count->is_metric_only &&
        (log->has_headers || (!count->is_sure && (!section->count || section->is_broken)))) {
        section->is_broken = section->count;
        perf_skip_line(log, &above, STRAY);
        add_skipped(count->is_sure ? &log->skipped : &log->doubtful, above);
        return;
    }
    if (is_plain_text)
        add_skipped(&log->skipped, above);
    if (!continues_section(log, count) || holds_many_runs(log, count))
        perf_end_section(log);
    if (!section->count && !section->report.run_count) {
        section->report.label = log->import->label;
        section->report.has_heading = log->follows_heading;
    }
    log->follows_heading = false;
    push(log, *count);
    add_metrics(log, count);
    if (count->is_metric_only && *count->event)
        section->group_start = section->count;
}

/* perf names a metric group only once. Later, its first metric shows where it starts again. */
static bool starts_group(const struct perf_log *log, const struct perf_count *ratio)
{
    const struct perf_count *const last = perf_last_count(log);
    const struct perf_metric *const first =
        log->section.group_start ? log->counts[log->section.group_start - 1].metrics : NULL;

    return ratio->is_metric_only || ratio->time_s > last->time_s ||
           (*ratio->column && strcmp(ratio->column, last->column) != 0) ||
           (ratio->metrics && first && strcmp(ratio->metrics->name, first->name) == 0);
}

void perf_take_ratio(struct perf_log *log, struct perf_count ratio)
{
    struct perf_section *const section = &log->section;

    if (starts_group(log, &ratio)) {
        ratio.is_metric_only = true;
        ratio.cgroup = perf_last_count(log)->cgroup;
        if (!*ratio.event && section->group_start)
            ratio.event = log->counts[section->group_start - 1].event;
        push(log, ratio);
        section->group_start = section->count;
    }

    /* In text, the spread and coverage of an event follow its last ratio. */
    struct perf_count *const last = perf_last_count(log);

    last->spread = isnan(last->spread) ? ratio.spread : last->spread;
    last->coverage = last->coverage < 1 ? last->coverage : ratio.coverage;
    last->marks |= ratio.marks;
    add_metrics(log, &ratio);
}

bool perf_may_follow(const struct perf_log *log, const struct perf_count *next)
{
    const struct perf_count *const last = perf_last_count(log);

    return last && next->form == last->form && !*next->column == !*last->column &&
           (isnan(last->time_s) ? isnan(next->time_s) : next->time_s >= last->time_s);
}
