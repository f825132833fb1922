/* perf stat: finds the reports in a log, and gathers the lines of each. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "perf.h"

/* Lines that are perf's, as it seems, but give no count. */
struct unread {
    size_t first_line_number, count;
    bool is_metric_only;
};

/* A report, a series of intervals, or lines that follow one another. */
struct block {
    struct arena arena;
    struct perf_report report;
    size_t count;
    size_t unbroken_count; /* those before the first line of another kind */
    bool is_broken, has_ended;
    bool follows_count;             /* the line before was a count, or one of its ratios */
    struct perf_metric **last_link; /* of the last count's metrics; NULL while it has none */
    size_t heading;                 /* the last among the counts, from 1; or 0 */
    struct unread unread;           /* of a report, which its last line will show to be within it */
};

struct log {
    struct import *import;
    bool has_headers; /* then lines of text outside a report are a program's */
    char separator[16];
    struct block block;
    struct perf_count *counts; /* the block's */
    size_t capacity;
    struct perf_sums sums;
    struct unread unread;
};

static void add_unread(struct unread *all, struct unread more)
{
    if (!all->count)
        *all = more;
    else
        all->count += more.count;
}

static struct perf_count *last_count(const struct log *log)
{
    return log->block.count ? &log->counts[log->block.count - 1] : NULL;
}

static bool is_in_report(const struct block *block)
{
    return block->report.run_count && !block->has_ended;
}

static void push(struct log *log, struct perf_count count)
{
    struct block *const block = &log->block;
    const char **const texts[] = {&count.place, &count.value, &count.unit, &count.event,
                                  &count.cgroup};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = **texts[i] ? arena_strdup(&block->arena, *texts[i]) : "";
    if (block->count == log->capacity) {
        log->capacity = 2 * log->capacity + 16;
        log->counts = must_have(reallocarray(log->counts, log->capacity, sizeof(count)));
    }
    log->counts[block->count++] = count;
    block->unbroken_count += !block->is_broken;
    block->last_link = NULL;
}

/* With -n there is only the time, which is given perf's own name for it. */
static void push_duration(struct log *log)
{
    struct block *const block = &log->block;

    push(log, (struct perf_count){
                  .line_number = log->import->line_number,
                  .time_s = NAN,
                  .place = "",
                  .value = arena_printf(&block->arena, "%.0f", block->report.elapsed_s * NS_PER_S),
                  .unit = "ns",
                  .event = "duration_time",
                  .cgroup = "",
                  .spread = block->report.elapsed_spread,
                  .coverage = 1,
              });
}

static bool end_block(struct log *log)
{
    struct block *const block = &log->block;
    const size_t line_number = log->import->line_number;
    bool is_sure = block->report.run_count;

    /* Without its last line, nothing tells a report from a program's output after it. */
    if (is_in_report(block))
        while (block->count > block->unbroken_count && !last_count(log)->is_sure)
            block->count--;
    if (!block->count && !block->unread.count && block->report.elapsed_s >= 0)
        push_duration(log);
    block->unread.is_metric_only = !block->count;
    if (block->has_ended && block->unread.count)
        add_unread(&log->unread, block->unread);
    for (size_t i = 0; i < block->count; i++) {
        is_sure |= log->counts[i].is_sure;
        block->report.marks |= log->counts[i].marks;
    }

    const bool added =
        !is_sure || !block->count ||
        perf_add_block(log->import, &block->report, log->counts, block->count, &log->sums);

    log->import->line_number = line_number;
    arena_free(&block->arena);
    *block = (struct block){.report = {.scope = SCOPE_UNKNOWN,
                                       .elapsed_s = NAN,
                                       .elapsed_spread = NAN,
                                       .user_s.value = NAN,
                                       .system_s.value = NAN}};
    return added;
}

static bool continues_block(const struct log *log, const struct perf_count *count)
{
    const struct perf_count *const last = last_count(log);

    if (log->block.report.run_count)
        return !log->block.has_ended && count->form == PERF_TEXT && isnan(count->time_s);
    if (!last)
        return true;
    if (count->form != last->form || isnan(count->time_s) != isnan(last->time_s) ||
        !*count->place != !*last->place)
        return false;
    return isnan(count->time_s) ? !log->block.is_broken : count->time_s >= last->time_s;
}

static void add_metric(struct log *log, struct perf_metric *metric)
{
    if (!metric)
        return;
    *(log->block.last_link ?: &log->counts[log->block.count - 1].metrics) = metric;
    log->block.last_link = &metric->next;
}

static bool take_count(struct log *log, const struct perf_line *line)
{
    struct block *const block = &log->block;
    const struct perf_count *const count = &line->count;

    if (count->form == PERF_TEXT && isnan(count->time_s) && !is_in_report(block) &&
        (log->has_headers || (!count->is_sure && (!block->count || block->is_broken)))) {
        block->is_broken = block->count;
        return true;
    }
    if (!continues_block(log, count) && !end_block(log))
        return false;
    if (!block->count && !block->report.run_count)
        block->report.label = log->import->label;
    push(log, *count);
    add_metric(log, perf_line_metric(&block->arena, line));
    block->follows_count = true;
    return true;
}

/* perf names a group only once, so in later columns and intervals its first metric must tell. */
static bool starts_group(const struct log *log, const struct perf_count *ratio,
                         const struct perf_metric *metric)
{
    const struct perf_count *const last = last_count(log);
    const struct perf_metric *const first =
        log->block.heading ? log->counts[log->block.heading - 1].metrics : NULL;

    return ratio->is_heading || ratio->time_s > last->time_s ||
           (*ratio->place && strcmp(ratio->place, last->place) != 0) ||
           (metric && first && strcmp(metric->name, first->name) == 0);
}

/* In text, the spread and coverage of an event follow its last ratio. */
static void take_ratio(struct log *log, const struct perf_line *line)
{
    struct block *const block = &log->block;
    struct perf_metric *const metric = perf_line_metric(&block->arena, line);
    struct perf_count ratio = line->count;

    if (starts_group(log, &ratio, metric)) {
        ratio.is_heading = true;
        ratio.cgroup = last_count(log)->cgroup;
        if (!*ratio.event && block->heading)
            ratio.event = log->counts[block->heading - 1].event;
        push(log, ratio);
        block->heading = block->count;
    }

    struct perf_count *const last = last_count(log);

    last->spread = isnan(last->spread) ? ratio.spread : last->spread;
    last->coverage = last->coverage < 1 ? last->coverage : ratio.coverage;
    last->marks |= ratio.marks;
    add_metric(log, metric);
    block->follows_count = true;
}

static bool may_follow(const struct log *log, const struct perf_count *ratio)
{
    const struct perf_count *const last = last_count(log);

    return last && ratio->form == last->form && !*ratio->place == !*last->place &&
           (isnan(last->time_s) ? isnan(ratio->time_s) : ratio->time_s >= last->time_s);
}

static bool take_other(struct log *log, const struct perf_line *line, enum perf_line_kind kind)
{
    struct import *const import = log->import;
    struct block *const block = &log->block;
    const struct unread unread = {import->line_number, 1,
                                  kind != LINE_DAMAGED && perf_is_metric_only(import->line)};

    if (kind == LINE_DAMAGED && line->count.form == PERF_JSON) {
        if (!import->is_cut_short)
            return import_fail(import, "this count is not valid JSON, or lacks its event or value");
        import_note(import, "the last line is cut short, and left out");
    } else if (kind == LINE_DAMAGED || unread.is_metric_only) {
        add_unread(is_in_report(block) ? &block->unread : &log->unread, unread);
    } else if (kind == LINE_OTHER && *import->line && is_in_report(block)) {
        add_unread(&block->unread, unread);
    } else if (kind == LINE_OTHER && !isnan(line->count.time_s) && block->count &&
               line->count.time_s == last_count(log)->time_s) {
        add_unread(&log->unread, unread);
    }
    if (kind == LINE_OTHER && block->count)
        block->is_broken |= *import->line || log->counts->form == PERF_TEXT;
    return true;
}

static bool take_header(struct log *log)
{
    struct import *const import = log->import;

    if (isdigit((unsigned char)*import->line))
        return import_fail(import, "a time or number before each line would be taken for a "
                                   "count; cut it off");
    if (!end_block(log))
        return false;
    log->block.report.label = import->label;
    return perf_read_header(&log->block.arena, import->line, &log->block.report);
}

static bool take_line(struct log *log, struct arena *scratch)
{
    struct import *const import = log->import;
    struct block *const block = &log->block;
    struct perf_line line = {
        .import = import, .arena = scratch, .separator = arena_strdup(scratch, log->separator)};
    const bool follows_count = block->follows_count;

    block->follows_count = false;
    *log->separator = '\0';
    if (text_starts_with(import->line, "# started on")) {
        const bool ended = end_block(log);

        log->sums.by_event = (struct name_index){0};
        return ended;
    }
    if (perf_read_header(scratch, import->line, &(struct perf_report){0}))
        return take_header(log);
    if ((block->report.run_count ||
         (block->count && log->counts->form == PERF_TEXT && isnan(log->counts->time_s))) &&
        perf_read_footer(import->line, &block->report))
        return block->has_ended = true;

    const enum perf_line_kind kind = perf_read_line(&line);

    if (line.count.form == PERF_CSV)
        snprintf(log->separator, sizeof(log->separator), "%s", line.separator);
    if (kind == LINE_COUNT)
        return take_count(log, &line);
    if (kind == LINE_RATIO && follows_count && may_follow(log, &line.count)) {
        take_ratio(log, &line);
        return true;
    }
    block->follows_count = follows_count && (kind == LINE_REMARK || kind == LINE_RATIO);
    return take_other(log, &line, kind);
}

static bool is_perf_line(struct import *import)
{
    struct arena scratch = {0};
    struct perf_line line = {.import = import, .arena = &scratch, .separator = ""};
    const bool is_perfs = (perf_read_line(&line) == LINE_COUNT && line.count.is_sure) ||
                          perf_read_header(&scratch, import->line, &(struct perf_report){0}) ||
                          perf_is_metric_only(import->line);

    arena_free(&scratch);
    return is_perfs;
}

static bool tell_of_unread(struct import *import, struct unread unread)
{
    const char *const cause =
        unread.is_metric_only ? "this looks like perf stat --metric-only, which has no counts; run "
                                "it without that option"
                              : "this line stands among perf's counts, but cannot be read as one";

    import->line_number = unread.first_line_number;
    if (!import->store->run_count)
        return unread.count ? import_fail(import, "%s", cause)
                            : error_set(import->error, STATUS_BAD_INPUT,
                                        "no counts were found; lines with a prefix are not read");
    if (unread.count)
        import_note(import, "%s; lines left out: %zu", cause, unread.count);
    return true;
}

static bool read_log(struct import *import)
{
    struct log log = {.import = import};
    bool read = end_block(&log);

    log.has_headers = memmem(import->next, (size_t)(import->end - import->next),
                             "counter stats for", strlen("counter stats for"));
    while (read && import_next_line(import)) {
        struct arena scratch = {0};

        read = take_line(&log, &scratch);
        arena_free(&scratch);
    }

    const size_t line_number = import->line_number;

    read = read && end_block(&log) && tell_of_unread(import, log.unread);
    import->line_number = line_number;
    arena_free(&log.block.arena);
    arena_free(&log.sums.arena);
    free(log.counts);
    return read;
}

IMPORT_FORMAT(perf_stat_format, "perf stat", is_perf_line, read_log);
