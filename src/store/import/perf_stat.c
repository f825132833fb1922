/* perf stat: finds the reports in a log, and gathers the lines of each. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"
#include "perf.h"

#define UNREADABLE "this line stands among perf's counts, but cannot be read as one"
#define STRAY "this line looks like perf's, but belongs to no report"

enum {
    MANY_RUNS = 1024,
};

/* Lines that are perf's, as it seems, but give no count. */
struct unread {
    size_t first_line_number, count;
    const char *cause; /* of the first */
};

/* A report, a series of intervals, or lines that follow one another. */
struct block {
    struct arena arena;
    struct name_index texts; /* those that its counts share */
    struct perf_report report;
    size_t count;
    size_t checked_count;  /* when it was last looked at for many runs */
    size_t unbroken_count; /* those before the first line of another kind */
    bool is_broken, has_ended, has_lost_header, has_damage;
    bool follows_count;             /* the line before was a count, or one of its ratios */
    struct perf_metric **last_link; /* of the last count's metrics; NULL while it has none */
    struct perf_metric *uncovered;  /* the first of them that waits for a coverage; or NULL */
    size_t heading;                 /* the last among the counts, from 1; or 0 */
    struct unread unread;           /* of a report, which its last line will show to be within it */
};

struct log {
    struct import *import;
    bool has_headers;       /* then lines of text outside a report are a program's */
    bool follows_heading;   /* since the last count came what perf prints before its intervals */
    struct unread doubtful; /* counts of unknown events, right above and outside any report */
    char separator[16];
    struct perf_titles titles;
    struct arena titles_arena;
    struct block block;
    struct perf_count *counts; /* the block's */
    size_t capacity;
    struct perf_sums sums;
    struct unread unread;
};

static const struct block empty_block = {.report = {.scope = SCOPE_UNKNOWN,
                                                    .elapsed_s = NAN,
                                                    .elapsed_spread = NAN,
                                                    .user_s.value = NAN,
                                                    .system_s.value = NAN}};

static void add_unread(struct unread *all, struct unread more)
{
    const size_t count = all->count + more.count;

    if (!all->count || (more.count && more.first_line_number < all->first_line_number))
        *all = more;
    all->count = count;
}

static struct unread this_line(const struct log *log, const char *cause)
{
    return (struct unread){log->import->line_number, 1, cause};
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
    const char **const texts[] = {&count.place, &count.unit, &count.event, &count.cgroup};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = import_share_text(&block->arena, &block->texts, *texts[i]);
    count.value = *count.value ? arena_strdup(&block->arena, count.value) : "";
    count.metrics = NULL;
    if (block->count == log->capacity) {
        log->capacity = 2 * log->capacity + 16;
        log->counts = must_have(reallocarray(log->counts, log->capacity, sizeof(count)));
    }
    log->counts[block->count++] = count;
    block->unbroken_count += !block->is_broken;
    block->last_link = NULL;
    block->uncovered = NULL;
    if (count.is_sure) {
        add_unread(&log->unread, block->unread);
        block->unread = (struct unread){0};
    }
}

/* With -n there is only the time, which is given perf's own name for it. */
static void push_duration(struct log *log)
{
    struct block *const block = &log->block;

    push(log, (struct perf_count){
                  .line_number = (uint32_t)log->import->line_number,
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
    bool is_sure = block->report.run_count, has_ratio_with_mark = false;

    /* Without its last line, nothing tells a report from a program's output after it. */
    const size_t all_count = block->count;

    while (is_in_report(block) && block->count > block->unbroken_count && !last_count(log)->is_sure)
        block->count--;
    if (block->count < all_count)
        add_unread(
            &log->unread,
            (struct unread){log->counts[block->count].line_number, all_count - block->count,
                            "the report above lacks its last line, so this one may not be perf's"});
    if (!block->count && !block->unread.count && !block->has_damage && block->report.elapsed_s >= 0)
        push_duration(log);
    if (block->has_ended && block->unread.count)
        add_unread(&log->unread, block->unread);
    for (size_t i = 0; i < block->count; i++) {
        is_sure |= log->counts[i].is_sure;
        block->report.marks |= log->counts[i].marks;
        has_ratio_with_mark |= log->counts[i].has_ratio_with_mark;
    }
    block->report.has_cut_ratios = block->count && log->counts->form == PERF_CSV &&
                                   !has_ratio_with_mark && !(block->report.marks & MARK_POINT);
    if (!is_sure && block->count)
        add_unread(&log->unread, (struct unread){log->counts->line_number, block->count, STRAY});

    const bool added =
        !is_sure || !block->count ||
        perf_add_block(log->import, &block->report, log->counts, block->count, &log->sums);

    log->import->line_number = line_number;
    arena_free(&block->arena);
    *block = empty_block;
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

/* Lines take more memory than the runs that they make, so a long log of -x is added in parts. */
static bool holds_many_runs(struct log *log, const struct perf_count *next)
{
    struct block *const block = &log->block;

    if (block->count < 2 * block->checked_count + MANY_RUNS || block->report.run_count ||
        !isnan(next->time_s) || !perf_is_same_event(next, log->counts))
        return false;

    const size_t period = perf_lines_of_a_run(log->counts, block->count);

    block->checked_count = block->count;
    return block->count % period == 0 && block->count / period >= MANY_RUNS;
}

/* In text a coverage follows the metrics that it is for, and in the other forms it leads them. */
static void add_metrics(struct log *log, const struct perf_count *line)
{
    struct block *const block = &log->block;
    struct perf_count *const last = last_count(log);

    for (const struct perf_metric *it = line->metrics; it; it = it->next) {
        struct perf_metric *const metric = ARENA_COPY(&block->arena, it, 1);

        metric->name = import_share_text(&block->arena, &block->texts, it->name);
        metric->next = NULL;
        *(block->last_link ?: &last->metrics) = metric;
        block->last_link = &metric->next;
        block->uncovered = block->uncovered ?: metric;
    }

    const double coverage = line->form == PERF_TEXT ? line->coverage : last->coverage;

    for (; coverage < 1 && block->uncovered; block->uncovered = block->uncovered->next)
        block->uncovered->coverage_steps = (uint16_t)lround(coverage * PERF_COVERAGE_STEPS);
    last->has_ratio_with_mark |= line->has_ratio_with_mark;
    block->follows_count = true;
}

/* Whether a line that reads as a count may well be a program's own. */
static bool is_doubtful(const struct log *log, const struct perf_count *count)
{
    const struct block *const block = &log->block;

    return count->form == PERF_TEXT && isnan(count->time_s) && !is_in_report(block) &&
           !count->is_heading &&
           (log->has_headers || (!count->is_sure && (!block->count || block->is_broken)));
}

static bool take_count(struct log *log, const struct perf_count *count, struct unread above)
{
    struct block *const block = &log->block;

    if (is_doubtful(log, count)) {
        block->is_broken = block->count;
        add_unread(&above, this_line(log, STRAY));
        add_unread(count->is_sure ? &log->unread : &log->doubtful, above);
        return true;
    }
    if (count->form == PERF_TEXT && isnan(count->time_s))
        add_unread(&log->unread, above);
    if ((!continues_block(log, count) || holds_many_runs(log, count)) && !end_block(log))
        return false;
    if (!block->count && !block->report.run_count) {
        block->report.label = log->import->label;
        block->report.has_heading = log->follows_heading;
    }
    log->follows_heading = false;
    push(log, *count);
    add_metrics(log, count);
    block->heading = count->is_heading && *count->event ? block->count : block->heading;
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
    struct perf_count ratio = line->count;

    if (starts_group(log, &ratio, ratio.metrics)) {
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
    add_metrics(log, &ratio);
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
    const struct perf_count *const count = &line->count;

    if (kind == LINE_DAMAGED && count->form == PERF_JSON && !line->fault) {
        if (!import->is_cut_short)
            return import_fail(import, "this count is not valid JSON, or lacks its event or value");
        import_note(import, "the last line is cut short, and left out");
    } else if (kind == LINE_DAMAGED) {
        block->has_damage |= is_in_report(block);
        add_unread(&log->unread, this_line(log, line->fault ?: UNREADABLE));
    } else if (kind == LINE_RATIO && count->metrics && *import->line != '#') {
        add_unread(&log->unread, this_line(log, STRAY));
    } else if (kind == LINE_OTHER && *import->line && is_in_report(block)) {
        add_unread(&block->unread, this_line(log, UNREADABLE));
    } else if (kind == LINE_OTHER && !isnan(count->time_s) &&
               (!block->count || count->time_s >= last_count(log)->time_s)) {
        add_unread(&log->unread, this_line(log, UNREADABLE));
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
    if (strstr(import->line, "seconds time elapsed"))
        add_unread(&log->unread, this_line(log, PERF_JOINED_LINES));
    log->has_headers = true;
    log->titles.count = 0;
    log->block.report.label = import->label;
    return perf_read_header(&log->block.arena, import->line, &log->block.report);
}

/* A second elapsed time is that of a report which has lost its header. */
static bool take_footer(struct log *log)
{
    struct block *const block = &log->block;
    struct perf_report report = block->report;

    if (!(report.run_count ||
          (block->count && log->counts->form == PERF_TEXT && isnan(log->counts->time_s))) ||
        !perf_read_footer(log->import->line, &report))
        return false;
    block->has_lost_header |=
        block->report.elapsed_s >= 0 && strcasestr(log->import->line, "elapsed");
    if (block->has_lost_header)
        add_unread(&log->unread, this_line(log, STRAY));
    else
        block->report = report;
    log->titles.count = 0;
    return block->has_ended = true;
}

/* If the line heads a table of --metric-only, the rows that follow are read under it. */
static bool take_titles(struct log *log)
{
    const struct block *const block = &log->block;
    struct arena arena = {0};
    struct perf_titles titles;

    if (!perf_read_titles(log->import, &arena,
                          is_in_report(block) && !block->count && !log->titles.count, &titles)) {
        arena_free(&arena);
        return false;
    }
    arena_free(&log->titles_arena);
    log->titles_arena = arena;
    log->titles = titles;
    log->block.is_broken |= block->count && !titles.has_time;
    return log->follows_heading = true;
}

static enum perf_line_kind read_line(struct log *log, struct perf_line *line)
{
    enum perf_line_kind kind =
        log->titles.count && *log->import->line ? perf_read_row(line, &log->titles) : LINE_OTHER;

    if (kind)
        return kind;

    const char *const misfit = line->fault;

    kind = perf_read_line(line);
    if (misfit && (kind == LINE_OTHER || (kind == LINE_COUNT && !line->count.is_sure))) {
        line->fault = misfit;
        return LINE_DAMAGED;
    }
    if (line->count.form == PERF_CSV)
        snprintf(log->separator, sizeof(log->separator), "%s", line->separator);
    if ((kind == LINE_OTHER || *log->import->line == '#') && take_titles(log))
        return LINE_REMARK;
    /* A program's output may stand between intervals, but nowhere else in a table. */
    if (*log->import->line &&
        (kind == LINE_COUNT ? line->count.is_sure
                            : !log->titles.has_time && !is_in_report(&log->block)))
        log->titles.count = 0;
    return kind;
}

static bool take_line(struct log *log, struct arena *scratch)
{
    struct import *const import = log->import;
    struct block *const block = &log->block;
    struct perf_line line = {
        .import = import, .arena = scratch, .separator = arena_strdup(scratch, log->separator)};
    const bool follows_count = block->follows_count;
    const struct unread above = log->doubtful;

    block->follows_count = false;
    *log->separator = '\0';
    log->doubtful = (struct unread){0};
    log->follows_heading |= *import->line == '#' && strstr(import->line, " time ");
    if (text_starts_with(import->line, "# started on")) {
        const bool ended = end_block(log);

        log->sums.by_event = (struct name_index){0};
        log->titles.count = 0;
        log->follows_heading = true;
        return ended;
    }
    if (perf_read_header(scratch, import->line, &(struct perf_report){0}))
        return take_header(log);
    if (take_footer(log))
        return true;

    const enum perf_line_kind kind = read_line(log, &line);
    const bool is_perfs = is_in_report(block) || !isnan(line.count.time_s);

    if (kind == LINE_COUNT)
        return take_count(log, &line.count, above);
    if (kind == LINE_RATIO && (follows_count || is_perfs) && may_follow(log, &line.count)) {
        /* After a line of another kind, it is not known whose ratio this is. */
        line.count.is_heading |= !follows_count;
        take_ratio(log, &line);
        return true;
    }
    /* The metrics of a group may come before any count. */
    if (kind == LINE_RATIO && (is_perfs ? line.count.is_heading || line.count.metrics
                                        : line.count.is_heading && line.count.form != PERF_TEXT)) {
        line.count.is_heading = true;
        return take_count(log, &line.count, above);
    }
    block->follows_count = follows_count && (kind == LINE_REMARK || kind == LINE_RATIO);
    return take_other(log, &line, kind);
}

static bool is_perf_line(struct import *import)
{
    struct arena scratch = {0};
    struct perf_line line = {.import = import, .arena = &scratch, .separator = ""};
    const enum perf_line_kind kind = perf_read_line(&line);
    const bool is_perfs = ((kind == LINE_COUNT || line.fault) && line.count.is_sure) ||
                          perf_read_header(&scratch, import->line, &(struct perf_report){0}) ||
                          perf_read_titles(import, &scratch, false, &(struct perf_titles){0});

    arena_free(&scratch);
    return is_perfs;
}

static bool tell_of_unread(struct import *import, struct unread unread)
{
    import->line_number = unread.first_line_number;
    if (!import->store->run_count)
        return unread.count ? import_fail(import, "%s", unread.cause)
                            : error_set(import->error, STATUS_BAD_INPUT,
                                        "no counts were found; lines with a prefix are not read");
    if (unread.count)
        import_note(import, "%s; lines left out: %zu", unread.cause, unread.count);
    return true;
}

/* A log whose start was cut off has the rest of a report before its first header. */
static bool starts_with_header(const struct import *import)
{
    const size_t bytes = (size_t)(import->end - import->next);
    const char *const header =
        memmem(import->next, bytes, "counter stats for", strlen("counter stats for"));

    return header && !memmem(import->next, (size_t)(header - import->next), "seconds time elapsed",
                             strlen("seconds time elapsed"));
}

static bool read_log(struct import *import)
{
    struct log log = {
        .import = import, .has_headers = starts_with_header(import), .block = empty_block};
    bool read = true;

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
    arena_free(&log.titles_arena);
    free(log.counts);
    return read;
}

IMPORT_FORMAT(perf_stat_format, "perf stat", is_perf_line, read_log);
