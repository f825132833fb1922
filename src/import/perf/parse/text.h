/* Parses perf stat's default output: its counts, and the header and the times around them. */
#pragma once

#include "count.h"

/* What is known about a report as a whole. A time that is not known is NaN. */
struct perf_report {
    const char *label; /* from --label; or NULL */
    const char *command, *target;
    enum scope scope;
    uint32_t run_count; /* 0 without a header */
    double elapsed_s, elapsed_spread;
    struct parsed_number user_s, system_s;
    unsigned marks;
    bool has_heading;       /* It follows the line that perf prints before its first interval. */
    bool has_elapsed_error; /* The time is like "1.00 +- 0.01 seconds", as since Linux 4.18. */
    bool has_cut_ratios;    /* With decimal commas, -x cuts each ratio short at its comma. */
};

enum perf_line_kind perf_read_text(struct perf_line *line);

/* Each returns whether the line is of its kind, and then stores what the line tells. */
bool perf_read_header(struct arena *arena, const char *line, struct perf_report *report);
bool perf_read_footer(const char *line, struct perf_report *report);

/* Takes any time and column, and returns the rest. If `may_be_ratio`, '#' starts no column. */
char *perf_take_prefix(char *text, struct perf_count *count, bool may_be_ratio);

/* Returns where JSON or an interval's time starts after a program's unfinished line; or NULL. */
char *perf_skip_stray_text(char *line);
