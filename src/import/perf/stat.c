/* perf stat: finds the reports in a log, and tells what each line is to them. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"

static bool is_like_a_footer(const char *line)
{
    return strstr(line, " seconds time elapsed") || strstr(line, " seconds user") ||
           strstr(line, " seconds sys");
}

static bool take_other(struct log *log, const struct perf_line *line, enum perf_line_kind kind)
{
    struct import *const import = log->import;
    struct perf_section *const block = &log->block;
    const struct perf_count *const count = &line->count;

    if (kind == LINE_DAMAGED && count->form == PERF_JSON && !line->fault) {
        if (!import->is_cut_short)
            return import_fail(import, "this count is not valid JSON, or lacks its event or value");
        import_note(import, "the last line is cut short, and left out");
    } else if (kind == LINE_DAMAGED) {
        block->has_damage |= perf_is_in_report(block);
        perf_add_unread(&log->unread, perf_this_line(log, line->fault ?: UNREADABLE));
    } else if (kind == LINE_RATIO && count->metrics && *import->line != '#') {
        perf_add_unread(&log->unread, perf_this_line(log, STRAY));
    } else if (block->report.run_count && is_like_a_footer(import->line)) {
        perf_add_unread(&log->unread, perf_this_line(log, "this time cannot be read"));
    } else if (kind == LINE_OTHER && *import->line && perf_is_in_report(block)) {
        perf_add_unread(&block->unread, perf_this_line(log, UNREADABLE));
    } else if (kind == LINE_OTHER && !isnan(count->time_s) &&
               (!block->count || count->time_s >= perf_last_count(log)->time_s)) {
        perf_add_unread(&log->unread, perf_this_line(log, UNREADABLE));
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
    if (!perf_end_block(log))
        return false;
    if (strstr(import->line, "seconds time elapsed"))
        perf_add_unread(&log->unread, perf_this_line(log, PERF_JOINED_LINES));
    log->has_headers = true;
    log->titles.count = 0;
    log->block.report.label = import->label;
    return perf_read_header(&log->block.arena, import->line, &log->block.report);
}

/* A second elapsed time is that of a report which has lost its header. */
static bool take_footer(struct log *log)
{
    struct perf_section *const block = &log->block;
    const struct perf_count *const last = perf_last_count(log);
    struct perf_report report = block->report;

    if (!(report.run_count || (last && last->form == PERF_TEXT && isnan(last->time_s))) ||
        !perf_read_footer(log->import->line, &report))
        return false;
    block->has_lost_header |=
        block->report.elapsed_s >= 0 && strcasestr(log->import->line, "elapsed");
    if (block->has_lost_header)
        perf_add_unread(&log->unread, perf_this_line(log, STRAY));
    else
        block->report = report;
    log->titles.count = 0;
    return block->has_ended = true;
}

/* If the line heads a table of --metric-only, the rows that follow are read under it. */
static bool take_titles(struct log *log)
{
    const struct perf_section *const block = &log->block;
    struct arena arena = {0};
    struct perf_titles titles;

    if (!perf_read_titles(log->import, &arena,
                          perf_is_in_report(block) && !block->count && !log->titles.count,
                          &titles)) {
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
                            : !log->titles.has_time && !perf_is_in_report(&log->block)))
        log->titles.count = 0;
    return kind;
}

/* A program that does not end its line leaves text before perf's. */
static enum perf_line_kind read_after_stray_text(struct log *log, struct perf_line *line)
{
    struct import *const import = log->import;
    const struct perf_line fresh = *line;
    char *const whole = import->line;
    const enum perf_line_kind kind = read_line(log, line);
    char *const rest =
        kind == LINE_COUNT && line->count.is_sure ? NULL : perf_skip_stray_text(whole);

    if (!rest)
        return kind;

    struct perf_line second = fresh;

    import->line = rest;

    const enum perf_line_kind second_kind = read_line(log, &second);

    import->line = whole;
    if (second_kind == LINE_OTHER || second_kind == LINE_REMARK ||
        (second_kind == LINE_COUNT && !second.count.is_sure))
        return kind;
    *line = second;
    return second_kind;
}

static bool take_line(struct log *log, struct arena *scratch)
{
    struct import *const import = log->import;
    struct perf_section *const block = &log->block;
    struct perf_line line = {
        .import = import, .arena = scratch, .separator = arena_strdup(scratch, log->separator)};
    const bool follows_count = block->follows_count;
    const struct unread above = log->doubtful;

    block->follows_count = false;
    *log->separator = '\0';
    log->doubtful = (struct unread){0};
    log->follows_heading |= *import->line == '#' && strstr(import->line, " time ");
    if (text_starts_with(import->line, "# started on")) {
        const bool ended = perf_end_block(log);

        log->sums.by_event = (struct name_index){0};
        log->titles.count = 0;
        log->follows_heading = true;
        return ended;
    }
    if (perf_read_header(scratch, import->line, &(struct perf_report){0}))
        return take_header(log);
    if (take_footer(log))
        return true;

    const enum perf_line_kind kind = read_after_stray_text(log, &line);
    const bool is_perfs = perf_is_in_report(block) || !isnan(line.count.time_s);

    if (kind == LINE_COUNT)
        return perf_take_count(log, &line.count, above);
    if (kind == LINE_RATIO && (follows_count || is_perfs) && perf_may_follow(log, &line.count)) {
        /* After a line of another kind, it is not known whose ratio this is. */
        line.count.is_heading |= !follows_count;
        perf_take_ratio(log, &line);
        return true;
    }
    /* The metrics of a group may come before any count. */
    if (kind == LINE_RATIO && (is_perfs ? line.count.is_heading || line.count.metrics
                                        : line.count.is_heading && line.count.form != PERF_TEXT)) {
        line.count.is_heading = true;
        return perf_take_count(log, &line.count, above);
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
        .import = import, .has_headers = starts_with_header(import), .block = perf_empty_block};
    bool read = true;

    while (read && import_next_line(import)) {
        struct arena scratch = {0};

        read = take_line(&log, &scratch);
        arena_free(&scratch);
    }

    const size_t line_number = import->line_number;

    read = read && perf_end_block(&log) && tell_of_unread(import, log.unread);
    import->line_number = line_number;
    arena_free(&log.block.arena);
    arena_free(&log.sums.arena);
    arena_free(&log.titles_arena);
    free(log.counts);
    return read;
}

IMPORT_FORMAT(perf_stat_format, "perf stat", is_perf_line, read_log);
