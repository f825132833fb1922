#include "log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/number.h"

enum {
    MANY_RUNS = 1024,
};

const struct perf_section perf_empty_block = {.report = {.scope = SCOPE_UNKNOWN,
                                                         .elapsed_s = NAN,
                                                         .elapsed_spread = NAN,
                                                         .user_s.value = NAN,
                                                         .system_s.value = NAN}};

void perf_add_unread(struct unread *all, struct unread more)
{
    const size_t count = all->count + more.count;

    if (!all->count || (more.count && more.first_line_number < all->first_line_number))
        *all = more;
    all->count = count;
}

struct unread perf_this_line(const struct log *log, const char *cause)
{
    return (struct unread){log->import->line_number, 1, cause};
}

struct perf_count *perf_last_count(const struct log *log)
{
    return log->block.count ? &log->counts[log->block.count - 1] : NULL;
}

bool perf_is_in_report(const struct perf_section *block)
{
    return block->report.run_count && !block->has_ended;
}

static void push(struct log *log, struct perf_count count)
{
    struct perf_section *const block = &log->block;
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
        perf_add_unread(&log->unread, block->unread);
        block->unread = (struct unread){0};
    }
}

/* With -n there is only the time, which is given perf's own name for it. */
static void push_duration(struct log *log)
{
    struct perf_section *const block = &log->block;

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

bool perf_end_block(struct log *log)
{
    struct perf_section *const block = &log->block;
    const size_t line_number = log->import->line_number;
    bool is_sure = block->report.run_count, has_ratio_with_mark = false;

    /* Without its last line, nothing tells a report from a program's output after it. */
    const size_t all_count = block->count;

    while (perf_is_in_report(block) && block->count > block->unbroken_count &&
           !perf_last_count(log)->is_sure)
        block->count--;
    if (block->count < all_count)
        perf_add_unread(
            &log->unread,
            (struct unread){log->counts[block->count].line_number, all_count - block->count,
                            "the report above lacks its last line, so this one may not be perf's"});
    if (!block->count && !block->unread.count && !block->has_damage && block->report.elapsed_s >= 0)
        push_duration(log);
    if (block->has_ended && block->unread.count)
        perf_add_unread(&log->unread, block->unread);
    for (size_t i = 0; i < block->count; i++) {
        is_sure |= log->counts[i].is_sure;
        block->report.marks |= log->counts[i].marks;
        has_ratio_with_mark |= log->counts[i].has_ratio_with_mark;
    }
    block->report.has_cut_ratios = block->count && log->counts->form == PERF_CSV &&
                                   !has_ratio_with_mark && !(block->report.marks & MARK_POINT);
    if (!is_sure && block->count)
        perf_add_unread(&log->unread,
                        (struct unread){log->counts->line_number, block->count, STRAY});

    const bool added =
        !is_sure || !block->count ||
        perf_add_block(log->import, &block->report, log->counts, block->count, &log->sums);

    log->import->line_number = line_number;
    arena_free(&block->arena);
    *block = perf_empty_block;
    return added;
}

static bool continues_block(const struct log *log, const struct perf_count *count)
{
    const struct perf_count *const last = perf_last_count(log);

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
    struct perf_section *const block = &log->block;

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
    struct perf_section *const block = &log->block;
    struct perf_count *const last = &log->counts[block->count - 1];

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
    const struct perf_section *const block = &log->block;

    return count->form == PERF_TEXT && isnan(count->time_s) && !perf_is_in_report(block) &&
           !count->is_heading &&
           (log->has_headers || (!count->is_sure && (!block->count || block->is_broken)));
}

bool perf_take_count(struct log *log, const struct perf_count *count, struct unread above)
{
    struct perf_section *const block = &log->block;

    if (is_doubtful(log, count)) {
        block->is_broken = block->count;
        perf_add_unread(&above, perf_this_line(log, STRAY));
        perf_add_unread(count->is_sure ? &log->unread : &log->doubtful, above);
        return true;
    }
    if (count->form == PERF_TEXT && isnan(count->time_s))
        perf_add_unread(&log->unread, above);
    if ((!continues_block(log, count) || holds_many_runs(log, count)) && !perf_end_block(log))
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
    const struct perf_count *const last = perf_last_count(log);
    const struct perf_metric *const first =
        log->block.heading ? log->counts[log->block.heading - 1].metrics : NULL;

    return ratio->is_heading || ratio->time_s > last->time_s ||
           (*ratio->place && strcmp(ratio->place, last->place) != 0) ||
           (metric && first && strcmp(metric->name, first->name) == 0);
}

/* In text, the spread and coverage of an event follow its last ratio. */
void perf_take_ratio(struct log *log, const struct perf_line *line)
{
    struct perf_section *const block = &log->block;
    struct perf_count ratio = line->count;

    if (starts_group(log, &ratio, ratio.metrics)) {
        ratio.is_heading = true;
        ratio.cgroup = perf_last_count(log)->cgroup;
        if (!*ratio.event && block->heading)
            ratio.event = log->counts[block->heading - 1].event;
        push(log, ratio);
        block->heading = block->count;
    }

    struct perf_count *const last = perf_last_count(log);

    last->spread = isnan(last->spread) ? ratio.spread : last->spread;
    last->coverage = last->coverage < 1 ? last->coverage : ratio.coverage;
    last->marks |= ratio.marks;
    add_metrics(log, &ratio);
}

bool perf_may_follow(const struct log *log, const struct perf_count *ratio)
{
    const struct perf_count *const last = perf_last_count(log);

    return last && ratio->form == last->form && !*ratio->place == !*last->place &&
           (isnan(last->time_s) ? isnan(ratio->time_s) : ratio->time_s >= last->time_s);
}
