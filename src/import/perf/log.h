/* Gathers the parsed lines of a perf stat log into sections, and counts the lines that it skips. */
#pragma once

#include "import/perf/parse/metric_names.h"
#include "section.h"

#define STRAY "this line looks like perf's, but belongs to no report"

/* Lines that seem to be perf's, but give no count. */
struct skipped_lines {
    size_t first_line_number, count;
    const char *cause; /* of the first */
};

struct perf_section {
    struct arena arena;
    struct name_index texts; /* for perf_intern */
    struct perf_report report;
    size_t count;
    size_t checked_count;  /* the count when the section was last checked for many runs */
    size_t unbroken_count; /* the count before the first line of another kind */
    bool is_broken;        /* A line of another kind has followed the counts. */
    bool has_ended, has_lost_header, has_damage;
    struct perf_metric **last_link; /* the end of the last count's metrics; NULL if it has none */
    struct perf_metric *uncovered;  /* the first of those that waits for a coverage; or NULL */
    size_t group_start;             /* the count that starts the last metric group, from 1; or 0 */
    struct skipped_lines skipped;   /* They count only if more of the report follows them. */
};

struct perf_log {
    struct import *import;
    bool has_headers;     /* Then any line of text outside a report is the program's own. */
    bool follows_count;   /* The previous line was a count, or one of its ratios. */
    bool follows_heading; /* The heading of the intervals has come since the last count. */
    char separator[16];
    struct perf_heading heading; /* of --metric-only; its count is 0 outside such a table */
    struct arena heading_arena;
    struct perf_section section;
    struct perf_count *counts; /* of the section */
    struct perf_sums sums;
    struct skipped_lines skipped;
    struct skipped_lines doubtful; /* counts of unknown events right above, outside a report */
};

extern const struct perf_section perf_empty_section;

/* Adds the current line to a list of skipped lines. */
void perf_skip_line(const struct perf_log *log, struct skipped_lines *list, const char *cause);

/* Returns the last count of the section, or NULL. */
struct perf_count *perf_last_count(const struct perf_log *log);

/* Whether a report's header has been read, but not yet the times at its end. */
bool perf_is_in_report(const struct perf_section *section);

/* Adds the runs of the section, and starts an empty one. */
void perf_end_section(struct perf_log *log);

/* Adds a count to the section, or to a new one. `above` are the doubtful lines right before it. */
void perf_take_count(struct perf_log *log, const struct perf_count *count,
                     struct skipped_lines above);

/* Whether a line has the form, columns and time to follow the last count. */
bool perf_may_follow(const struct perf_log *log, const struct perf_count *next);

/* Adds a ratio on a line of its own, for which perf_may_follow holds. */
void perf_take_ratio(struct perf_log *log, struct perf_count ratio);
