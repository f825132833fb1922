/* perf stat's output: its lines in three forms, and the runs that they make up. */
#pragma once

#include "import/builder/run_builder.h"

enum perf_form {
    PERF_TEXT,
    PERF_CSV,
    PERF_JSON,
};

#define PERF_NOT_COUNTED "<not counted>"
#define PERF_NOT_SUPPORTED "<not supported>"

#define PERF_JOINED_LINES "this line holds several of perf's, whose line breaks were lost"
#define PERF_COVERAGE_STEPS 10000 /* it prints a percentage with two decimals */

/* A ratio that the counts do not give, as of -M. A table of them is large, so this is small. */
struct perf_metric {
    const char *name; /* with its unit */
    struct perf_metric *next;
    double value; /* NaN without one */
    uint16_t coverage_steps;
    uint8_t decimals;
    bool is_blank; /* perf left it out, as its events were not counted */
};

/*
 * Numbers stay text until the whole report has shown how it writes them. One without a value only
 * heads metrics whose events perf does not show: a group such as TopdownL1, or a row of
 * --metric-only.
 */
struct perf_count {
    uint32_t line_number;
    float rate_per_s; /* the count over the CPU time, if perf gives that in four digits; else 0 */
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
    bool has_ratio_with_mark; /* a decimal mark */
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
    const char *fault; /* why it is damaged, if that is known */
};

struct perf_title {
    const char *name;  /* with its unit */
    size_t end_column; /* in text */
};

/* What heads the rows of --metric-only. Zeroed, there is no such table. */
struct perf_titles {
    enum perf_form form;
    int separator;
    struct perf_title *at;
    size_t count;
    bool has_time, has_place;
    bool is_telling; /* they cannot well be a program's own output */
};

/* What stands around the lines of a report. Zeroed, with NaN for the times, nothing is known. */
struct perf_report {
    const char *label; /* of --label; or NULL */
    const char *command, *target;
    enum scope scope;
    uint32_t run_count; /* 0 without a header */
    double elapsed_s, elapsed_spread;
    struct parsed_number user_s, system_s;
    unsigned marks;
    bool has_heading;       /* what perf prints before its first interval */
    bool has_elapsed_error; /* "1.00 +- 0.01 seconds", as of Linux 4.18 */
    bool has_cut_ratios;    /* with decimal commas, -x cuts each ratio short at its comma */
};

/* Reads the import's line, and leaves that as it is. Set the first three fields. */
enum perf_line_kind perf_read_line(struct perf_line *line);

/* Clears what was read of the line, and returns a copy of its text. */
char *perf_start_line(struct perf_line *line, enum perf_form form);

/* These try one form each, on a copy that they may change. */
enum perf_line_kind perf_read_text(struct perf_line *line, char *text);
enum perf_line_kind perf_read_csv(struct perf_line *line, char *text);
enum perf_line_kind perf_read_json(struct perf_line *line, char *text);

/* As perf_read_line, for a row under the titles. Any other line has a fault if it is like one. */
enum perf_line_kind perf_read_row(struct perf_line *line, const struct perf_titles *titles);

/* "12.5%", "12,5", "nan" or nothing. */
enum number_status perf_read_ratio(const char *text, struct parsed_number *figure);

/* Puts a metric before the others of the line's count. */
void perf_add_cell(struct perf_line *line, const char *name, const char *text);

/* Where JSON or the time of an interval starts, after a program's unfinished line; or NULL. */
char *perf_skip_stray_text(char *line);

/* These move past what stands before a value in text, if it is there. Else they give NaN or "". */
double perf_take_time(char **rest);
const char *perf_take_place(char **rest);

/* Of -x, from the running time and percentage that follow an event; NULL without those. */
const char *perf_find_separator(struct arena *arena, const char *line);

/* These fill in what the line tells, if it is the header or one of the times at the end. */
bool perf_read_header(struct arena *arena, const char *line, struct perf_report *report);
bool perf_read_footer(const char *line, struct perf_report *report);

/* "12.5%" or "12,5" as a fraction; NaN if it is neither. */
double perf_percentage(const char *text, unsigned *marks);

/* Whether it has that text, such as PERF_NOT_COUNTED, in place of a number. */
bool perf_has_value(const struct perf_count *count, const char *text);

/* Whether both are of one event, place and cgroup. */
bool perf_is_same_event(const struct perf_count *a, const struct perf_count *b);

/* What each event of a series of intervals adds up to. Zeroed, there was none. */
struct perf_sums {
    struct arena arena;
    struct name_index by_event;
};

/* For lines without times or a header: how many of them make one run. */
size_t perf_lines_of_a_run(const struct perf_count *counts, size_t count);

/* Adds the runs of a block of lines. `sums` go from the block before to the one after. */
bool perf_add_block(struct import *import, const struct perf_report *report,
                    struct perf_count *counts, size_t count, struct perf_sums *sums);

/* Adds one run. The counts are of one cgroup and one kind of place, in order of time. */
bool perf_add_run(struct import *import, const struct perf_report *report,
                  struct perf_count *counts, size_t count);

/* ---- perf_titles.c ---- */

/* "tma_retiring [%]" for "%  tma_retiring". */
const char *perf_name_title(struct arena *arena, const char *title);

/* False for the ratios that only restate the counts beside them, such as "insn per cycle". */
bool perf_title_adds_to_counts(const char *title);

/* Whether only perf would print it. */
bool perf_is_telling_title(const char *title);

/* Whether the line heads a table of --metric-only. Where titles are due, any words will do. */
bool perf_read_titles(struct import *import, struct arena *arena, bool are_due,
                      struct perf_titles *titles);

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
enum perf_place_kind perf_parse_place(const char *name, struct import_column *place);

/* Whether perf prints the number of CPUs after such a place. */
bool perf_place_has_size(enum perf_place_kind kind);

/* What an event's name tells. */
struct perf_name {
    char plain[64]; /* its usual name, without PMU and modifiers; "" unless it is a core's */
    enum mode mode;
    char core_pmu[64]; /* that of one type of core, such as "cpu_atom"; else "" */
    bool is_clock;     /* it measures time, whatever the mode */
};

struct perf_name perf_parse_name(const char *name);
bool perf_is_well_known(const char *name);
bool perf_is_core_pmu(const char *pmu);
bool perf_is_unit(const char *word);

/* Whether a word could be the name of an event. */
bool perf_may_be_event(const char *word);
