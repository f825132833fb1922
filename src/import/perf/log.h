/* A log of perf stat, while its lines are gathered into blocks. */
#pragma once

#include "import/perf/parse/count.h"

#define UNREADABLE "this line stands among perf's counts, but cannot be read as one"
#define STRAY "this line looks like perf's, but belongs to no report"

/* Lines that are perf's, as it seems, but give no count. */
struct unread {
    size_t first_line_number, count;
    const char *cause; /* of the first */
};

/* A report, a series of intervals, or lines that follow one another. */
struct perf_section {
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
    struct perf_section block;
    struct perf_count *counts; /* the block's */
    size_t capacity;
    struct perf_sums sums;
    struct unread unread;
};

extern const struct perf_section perf_empty_block;

/* The line at hand, as one that is left out. */
struct unread perf_this_line(const struct log *log, const char *cause);
void perf_add_unread(struct unread *all, struct unread more);

/* Of the block; or NULL. */
struct perf_count *perf_last_count(const struct log *log);

/* Whether a header has come, but not yet the times at the end. */
bool perf_is_in_report(const struct perf_section *block);

/* Adds the block's runs, and starts an empty one. */
bool perf_end_block(struct log *log);

/* Adds a count to the block, or to a new one. `above` are the doubtful lines right before it. */
bool perf_take_count(struct log *log, const struct perf_count *count, struct unread above);

/* Whether a ratio on a line of its own can belong to the block; then it may be taken. */
bool perf_may_follow(const struct log *log, const struct perf_count *ratio);
void perf_take_ratio(struct log *log, const struct perf_line *line);
