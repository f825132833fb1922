/* Defines what one line of perf stat holds, whether it was printed as text, with -x or with -j. */
#pragma once

#include "names.h"

#define PERF_NOT_COUNTED "<not counted>"
#define PERF_NOT_SUPPORTED "<not supported>"
#define PERF_JOINED_LINES "this line holds several of perf's, whose line breaks were lost"

enum perf_form {
    PERF_TEXT,
    PERF_CSV,
    PERF_JSON,
};

/* A metric that percore cannot derive, as those of -M. A log has very many, so it is kept small. */
struct perf_metric {
    const char *name; /* with its unit */
    struct perf_metric *next;
    double value; /* or NaN */
    uint16_t coverage_steps;
    uint8_t decimals;
    bool is_blank; /* perf left the value out, as its events were not counted. */
};

/*
 * One event's count in one column, with the metrics that follow it. The value stays text until the
 * whole report has shown which decimal mark it uses.
 */
struct perf_count {
    uint32_t line_number;
    float rate_per_s; /* the count over the CPU time, if perf gives that in four digits; else 0 */
    enum perf_form form;
    unsigned marks;     /* the decimal marks that the line proves to be in use */
    double time_s;      /* the end of the interval; NaN without -I */
    const char *column; /* as for perf_parse_column */
    const char *value, *unit, *event, *cgroup;
    double spread;   /* a fraction; or NaN */
    double coverage; /* a fraction */
    struct perf_metric *metrics;
    bool is_sure;        /* It is hardly the output of the measured program. */
    bool is_metric_only; /* It has no value: a group such as TopdownL1, or a --metric-only row. */
    bool has_ratio_with_mark; /* One of its ratios has a decimal mark. */
};

enum perf_line_kind {
    LINE_OTHER,
    LINE_COUNT,
    LINE_RATIO,   /* a further ratio of the count above, or the start of a group of metrics */
    LINE_REMARK,  /* a line of perf that holds no data */
    LINE_DAMAGED, /* a line that looks like a count, but cannot be read */
};

/* The current line, while it is parsed. The caller sets the first three fields. */
struct perf_line {
    struct import *import;
    struct arena *arena;
    const char *separator; /* of -x, if the previous line showed it; else "" */
    struct perf_count count;
    const char *ratio, *ratio_title; /* In text, these follow the '#'. */
    const char *fault;               /* why the line is damaged; or NULL */
};

extern const struct perf_count perf_empty_count;

/* Forgets what was parsed of the line, and returns a copy of its text that may be changed. */
char *perf_start_line(struct perf_line *line, enum perf_form form);

/* Reads the value of a metric: "12.5%", "12,5", "nan" or "". */
struct parsed_number perf_read_ratio(const char *text);

/* Puts a metric in front of the others of the line's count. */
void perf_prepend_metric(struct perf_line *line, const char *name, const char *text);

/* Reads the ungrouped number at the start of a text, and adds its decimal mark to `marks`. */
struct parsed_number perf_read_decimal(const char *text, unsigned *marks);

/* Reads "12.5%" or "12,5" in the same way, and returns it as a fraction; or NaN. */
double perf_read_percentage(const char *text, unsigned *marks);

/* Whether the count has that text, such as PERF_NOT_COUNTED, in place of a number. */
bool perf_has_value(const struct perf_count *count, const char *text);

/* Whether both counts are of the same event, column and cgroup. */
bool perf_is_same_event(const struct perf_count *a, const struct perf_count *b);

/* Returns a copy of the text that all equal texts share, since the lines repeat their names. */
const char *perf_intern(struct arena *arena, struct name_index *texts, const char *text);
