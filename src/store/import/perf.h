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

/* One line. Numbers stay text until the whole report has shown how it writes them. */
struct perf_count {
    size_t line_number;
    enum perf_form form;
    double time_s;     /* the end of its interval; NaN without -I */
    const char *place; /* "CPU3", "S0-D0-C1", "bash-812" and so on; or "" */
    const char *value, *unit, *event, *cgroup;
    double spread;   /* a fraction; NaN without one */
    double coverage; /* a fraction */
    unsigned marks;  /* the decimal marks that the line shows */
    bool is_sure;    /* it cannot well be a program's own output */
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

/* These say whether the import's line is a count, and may change it. Texts point into it, or into
 * the arena. */
bool perf_read_text(struct import *import, struct perf_count *count);
bool perf_read_csv(struct import *import, struct perf_count *count);
bool perf_read_json(struct import *import, struct arena *arena, struct perf_count *count);

/* Whether the line is one of -x that holds only a further ratio. It may change the line. */
bool perf_is_csv_ratio(struct import *import);

/* These fill in what the line tells, if it is the header or one of the times at the end. */
bool perf_read_header(struct arena *arena, const char *line, struct perf_report *report);
bool perf_read_footer(const char *line, struct perf_report *report);

/* "12.5%" or "12,5" as a fraction; NaN if it is neither. */
double perf_percentage(const char *text, unsigned *marks);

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
