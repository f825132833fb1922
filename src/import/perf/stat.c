/* Imports perf stat. Decides for each line whether it starts, continues or ends a section. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import/perf/parse/line.h"
#include "import/perf/parse/rows.h"
#include "log.h"

#define ELAPSED "seconds time elapsed"
#define UNREADABLE "this line stands among perf's counts, but cannot be read as one"

/* Handles a line that gives no count. If it seems to be perf's, it is counted as skipped. */
static void take_other(struct perf_log *log, const struct perf_line *line, enum perf_line_kind kind)
{
    struct import *const import = log->import;
    struct perf_section *const section = &log->section;
    const struct perf_count *const count = &line->count;
    const char *const text = import->line;

    if (kind == LINE_DAMAGED && count->form == PERF_JSON && !line->fault) {
        if (import->is_cut_short)
            import_note(import, "the last line is cut short, and left out");
        else
            import_fail(import, "this count is not valid JSON, or lacks its event or value");
    } else if (kind == LINE_DAMAGED) {
        section->has_damage |= perf_is_in_report(section);
        perf_skip_line(log, &log->skipped, line->fault ?: UNREADABLE);
    } else if (kind == LINE_RATIO && count->metrics && *text != '#') {
        perf_skip_line(log, &log->skipped, STRAY);
    } else if (section->report.run_count &&
               (strstr(text, " " ELAPSED) || strstr(text, " seconds user") ||
                strstr(text, " seconds sys"))) {
        perf_skip_line(log, &log->skipped, "this time cannot be read");
    } else if (kind == LINE_OTHER && *text && perf_is_in_report(section)) {
        perf_skip_line(log, &section->skipped, UNREADABLE);
    } else if (kind == LINE_OTHER && !isnan(count->time_s) &&
               (!section->count || count->time_s >= perf_last_count(log)->time_s)) {
        perf_skip_line(log, &log->skipped, UNREADABLE);
    }
    if (kind == LINE_OTHER && section->count)
        section->is_broken |= *text || log->counts->form == PERF_TEXT;
}

static bool is_header(struct import *import)
{
    return perf_read_header(&import->scratch, import->line, &(struct perf_report){0});
}

static void take_header(struct perf_log *log)
{
    struct import *const import = log->import;

    if (isdigit((unsigned char)*import->line))
        import_fail(import,
                    "a time or number before each line would be taken for a count; cut it off");
    perf_end_section(log);
    if (strstr(import->line, ELAPSED))
        perf_skip_line(log, &log->skipped, PERF_JOINED_LINES);
    log->has_headers = true;
    log->heading.count = 0;
    log->section.report.label = import->label;
    perf_read_header(&log->section.arena, import->line, &log->section.report);
}

/* Returns whether the line is one of the times that end a report. */
static bool take_footer(struct perf_log *log)
{
    struct perf_section *const section = &log->section;
    const struct perf_count *const last = perf_last_count(log);
    struct perf_report report = section->report;

    if (!(report.run_count || (last && last->form == PERF_TEXT && isnan(last->time_s))) ||
        !perf_read_footer(log->import->line, &report))
        return false;
    /* A second elapsed time is that of another report, which has lost its header. */
    section->has_lost_header |=
        section->report.elapsed_s >= 0 && strcasestr(log->import->line, "elapsed");
    if (section->has_lost_header)
        perf_skip_line(log, &log->skipped, STRAY);
    else
        section->report = report;
    log->heading.count = 0;
    return section->has_ended = true;
}

/* Returns whether the line is a heading of --metric-only. The next rows are then read under it. */
static bool take_heading(struct perf_log *log)
{
    struct perf_section *const section = &log->section;
    const bool is_expected = perf_is_in_report(section) && !section->count && !log->heading.count;

    if (!perf_read_heading(log->import, &log->import->scratch, is_expected,
                           &(struct perf_heading){0}))
        return false;
    arena_free(&log->heading_arena);
    perf_read_heading(log->import, &log->heading_arena, is_expected, &log->heading);
    section->is_broken |= section->count && !log->heading.has_time;
    return log->follows_heading = true;
}

/* Parses the line as a row under the current heading, or else as any other line. */
static enum perf_line_kind parse_line(struct perf_log *log, struct perf_line *line)
{
    enum perf_line_kind kind =
        log->heading.count && *log->import->line ? perf_read_row(line, &log->heading) : LINE_OTHER;
    const char *const row_fault = line->fault;

    if (kind)
        return kind;
    kind = perf_read_line(line);
    if (row_fault && (kind == LINE_OTHER || (kind == LINE_COUNT && !line->count.is_sure))) {
        line->fault = row_fault;
        return LINE_DAMAGED;
    }
    if (line->count.form == PERF_CSV)
        snprintf(log->separator, sizeof(log->separator), "%s", line->separator);
    if ((kind == LINE_OTHER || *log->import->line == '#') && take_heading(log))
        return LINE_REMARK;
    /* A program's output may stand between intervals. Anywhere else it ends the table. */
    if (*log->import->line &&
        (kind == LINE_COUNT ? line->count.is_sure
                            : !log->heading.has_time && !perf_is_in_report(&log->section)))
        log->heading.count = 0;
    return kind;
}

/* A program that does not end its line leaves text before perf's, so the rest is tried too. */
static enum perf_line_kind parse_with_stray_text(struct perf_log *log, struct perf_line *line)
{
    struct perf_line second = *line;
    char *const whole = log->import->line;
    const enum perf_line_kind kind = parse_line(log, line);
    char *const rest =
        kind == LINE_COUNT && line->count.is_sure ? NULL : perf_skip_stray_text(whole);

    if (!rest)
        return kind;
    log->import->line = rest;

    const enum perf_line_kind second_kind = parse_line(log, &second);

    log->import->line = whole;
    if (second_kind == LINE_OTHER || second_kind == LINE_REMARK ||
        (second_kind == LINE_COUNT && !second.count.is_sure))
        return kind;
    *line = second;
    return second_kind;
}

static void take_data(struct perf_log *log, struct perf_line *line, bool follows_count,
                      struct skipped_lines above)
{
    struct perf_count *const count = &line->count;
    const enum perf_line_kind kind = parse_with_stray_text(log, line);
    const bool is_perfs = perf_is_in_report(&log->section) || !isnan(count->time_s);

    if (kind == LINE_COUNT) {
        perf_take_count(log, count, above);
    } else if (kind == LINE_RATIO && (follows_count || is_perfs) && perf_may_follow(log, count)) {
        /* After a line of another kind, it is not known which count a ratio belongs to. */
        count->is_metric_only |= !follows_count;
        perf_take_ratio(log, *count);
    } else if (kind == LINE_RATIO &&
               (is_perfs ? count->is_metric_only || count->metrics
                         : count->is_metric_only && count->form != PERF_TEXT)) {
        /* The metrics of a group may come before any count. */
        count->is_metric_only = true;
        perf_take_count(log, count, above);
    } else {
        log->follows_count = follows_count && (kind == LINE_REMARK || kind == LINE_RATIO);
        take_other(log, line, kind);
    }
}

static void take_line(struct perf_log *log, struct import *import)
{
    struct perf_line line = {import, &import->scratch,
                             .separator = arena_strdup(&import->scratch, log->separator)};
    const bool follows_count = log->follows_count;
    const struct skipped_lines above = log->doubtful;

    /* What the previous line left behind holds only for this one. */
    log->follows_count = false;
    *log->separator = '\0';
    log->doubtful = (struct skipped_lines){0};
    log->follows_heading |= *import->line == '#' && strstr(import->line, " time ");
    if (text_starts_with(import->line, "# started on")) {
        perf_end_section(log);
        log->sums.by_event = (struct name_index){0};
        log->heading.count = 0;
        log->follows_heading = true;
    } else if (is_header(import)) {
        take_header(log);
    } else if (!take_footer(log)) {
        take_data(log, &line, follows_count, above);
    }
}

static bool is_perf_line(struct import *import)
{
    struct perf_line line = {import, &import->scratch, .separator = ""};
    const enum perf_line_kind kind = perf_read_line(&line);

    return ((kind == LINE_COUNT || line.fault) && line.count.is_sure) || is_header(import) ||
           perf_read_heading(import, &import->scratch, false, &(struct perf_heading){0});
}

/* A log that has lost its start has the end of a report before its first header. */
static bool starts_with_header(const struct import *import)
{
    const char *const header = memmem(import->next, (size_t)(import->end - import->next),
                                      "counter stats for", strlen("counter stats for"));

    return header &&
           !memmem(import->next, (size_t)(header - import->next), ELAPSED, strlen(ELAPSED));
}

static void read_log(struct import *import)
{
    struct perf_log log = {
        .import = import, .has_headers = starts_with_header(import), .section = perf_empty_section};

    while (import_next_line(import))
        take_line(&log, import);
    import->line_number = import->line_count;
    perf_end_section(&log);
    import->line_number = log.skipped.first_line_number;
    if (!import->store->run_count)
        import_fail(import, "%s",
                    log.skipped.cause ?: "no counts were found; lines with a prefix are not read");
    else if (log.skipped.count)
        import_note(import, "%s; lines left out: %zu", log.skipped.cause, log.skipped.count);
    arena_free(&log.sums.arena);
    arena_free(&log.heading_arena);
    free(log.counts);
}

IMPORT_FORMAT(perf_stat_format, "perf stat", is_perf_line, read_log);
