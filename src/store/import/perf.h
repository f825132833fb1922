/* perf stat's output: its lines in three forms, and the runs that they make up. */
#pragma once

#include "draft.h"

enum perf_form {
    PERF_TEXT,
    PERF_CSV,
    PERF_JSON,
};

#define PERF_NOT_COUNTED "<not counted>"
#define PERF_NOT_SUPPORTED "<not supported>"

/* One that perf prints under a name, as for -M. */
struct perf_metric {
    const char *name, *unit;
    struct figure figure;
    struct perf_metric *next;
};

/*
 * Numbers stay text until the whole report has shown how it writes them. One without a value only
 * heads the metrics of a group, such as TopdownL1, whose events perf does not show.
 */
struct perf_count {
    size_t line_number;
    enum perf_form form;
    unsigned marks;    /* the decimal marks that the line shows */
    double time_s;     /* the end of its interval; NaN without -I */
    const char *place; /* "CPU3", "S0-D0-C1", "bash-812" and so on; or "" */
    const char *value, *unit, *event, *cgroup;
    double spread;   /* a fraction; NaN without one */
    double coverage; /* a fraction */
    struct perf_metric *metrics;
    bool is_sure; /* it cannot well be a program's own output */
    bool is_heading;
};

enum perf_line_kind {
    LINE_OTHER,
    LINE_COUNT,
    LINE_RATIO,   /* a further one of the count above, or a heading */
    LINE_REMARK,  /* it tells nothing, but may stand among counts */
    LINE_DAMAGED, /* it looks like a count, but cannot be read */
};

/* One line on its way in. Its texts live in the arena. */
struct perf_line {
    struct import *import;
    struct arena *arena;
    const char *separator; /* of -x, if the line before showed it; else "" */
    struct perf_count count;
    const char *ratio, *ratio_title;
};

/* What stands around the lines of a report. Zeroed, with NaN for the times, nothing is known. */
struct perf_report {
    const char *label; /* of --label; or NULL */
    const char *command, *target;
    enum scope scope;
    uint32_t run_count; /* 0 without a header */
    double elapsed_s, elapsed_spread;
    struct figure user_s, system_s;
    unsigned marks;
};

/* Reads the import's line, and leaves that as it is. Set the first three fields. */
enum perf_line_kind perf_read_line(struct perf_line *line);

/* These try one form each, on a copy that they may change. */
enum perf_line_kind perf_read_text(struct perf_line *line, char *text);
enum perf_line_kind perf_read_csv(struct perf_line *line, char *text);
enum perf_line_kind perf_read_json(struct perf_line *line, char *text);

/* The line's ratio, if it has a name and a value; else NULL. */
struct perf_metric *perf_line_metric(struct arena *arena, const struct perf_line *line);

/* Whether the line has the titles of --metric-only, as far as they can be known. */
bool perf_is_metric_only(const char *line);

/* Of -x, from the running time and percentage that follow an event; NULL without those. */
const char *perf_find_separator(struct arena *arena, const char *line);

/* These fill in what the line tells, if it is the header or one of the times at the end. */
bool perf_read_header(struct arena *arena, const char *line, struct perf_report *report);
bool perf_read_footer(const char *line, struct perf_report *report);

/* "12.5%" or "12,5" as a fraction; NaN if it is neither. */
double perf_percentage(const char *text, unsigned *marks);

/* What each event of a series of intervals adds up to. Zeroed, there was none. */
struct perf_sums {
    struct arena arena;
    struct name_index by_event;
};

/* Adds the runs of a block of lines. `sums` go from the block before to the one after. */
bool perf_add_block(struct import *import, const struct perf_report *report,
                    const struct perf_count *counts, size_t count, struct perf_sums *sums);

/* Adds one run. The counts are of one cgroup and one kind of place, in order of time. */
bool perf_add_run(struct import *import, const struct perf_report *report,
                  const struct perf_count *counts, size_t count);

/* ---- perf_names.c ---- */

enum perf_place_kind {
    PLACE_NONE,
    PLACE_CPU,
    PLACE_CORE,
    PLACE_SOCKET,
    PLACE_NODE,
    PLACE_PART, /* a die, cluster or cache */
    PLACE_THREAD,
    PLACE_UNKNOWN,
};

/* Sets the ids that the name tells; a CPU's is `number`. */
enum perf_place_kind perf_parse_place(const char *name, struct place *place);

/* Whether perf prints the number of CPUs after such a place. */
bool perf_place_has_size(enum perf_place_kind kind);

/* What an event's name tells. */
struct perf_name {
    char plain[64]; /* its usual name, without PMU and modifiers; "" unless it is a core's */
    enum mode mode;
    int core_type; /* 0 for P, 1 for E; else -1 */
    bool is_clock; /* it measures time, whatever the mode */
};

struct perf_name perf_parse_name(const char *name);
bool perf_is_well_known(const char *name);
bool perf_is_unit(const char *word);

/* Whether a word could be the name of an event. */
bool perf_may_be_event(const char *word);
