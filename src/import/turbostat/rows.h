/* The tables of turbostat. */
#pragma once

#include "import/builder/run_builder.h"

enum role {
    ROLE_VALUE,
    ROLE_TIME,
    ROLE_PACKAGE, /* from here on, they say where a row belongs */
    ROLE_DIE,
    ROLE_CORE,
    ROLE_CPU,
    ROLE_OTHER_ID, /* nodes too, which it numbers anew in each package */
    ROLE_COUNT,
};

struct column {
    const char *title;
    enum role role;
    bool is_ratio;
    const struct column *denominator; /* of a ratio, if the table has it; else NULL */
};

struct heading {
    struct name_list titles; /* none if the line is no heading */
    int separator;
};

struct parser {
    struct import *import;
    struct run_builder *draft; /* NULL before a run's heading */
    struct column *columns;
    size_t column_count, id_count;
    bool has[ROLE_COUNT];
    int separator;

    size_t rows_under_heading;
    size_t *last_interval_of; /* by place, counted from 1 */
    size_t place_count;
    double *times_s; /* of the day, at the end of each interval */
    size_t time_count;
    double step_s;                    /* the longest interval so far; or 0 */
    double command_s, next_command_s; /* how long the command took; or 0 */
    size_t
        rows_of_interval; /* without ids: 1 for summaries alone; else the CPUs and their summary */
};

struct heading turbostat_find_heading(struct import *import, struct arena *arena);

/* For the rows under the heading that was just read, if it has no ids. */
size_t turbostat_count_rows_of_interval(const struct parser *parser);

/* ---- turbostat_rows.c ---- */

/* The cells of the import's line, without a remark that someone wrote after them. */
struct fields turbostat_split_row(const struct parser *parser, struct import *import);

/* Whether the cells are a row of a table without ids. */
bool turbostat_is_nameless_row(const struct parser *parser, struct fields cells, bool is_first);

/* A line under a heading. One that is no row is passed over. */
bool turbostat_read_row(struct parser *parser, struct fields cells);

/* ---- turbostat_columns.c ---- */

/* Whether only turbostat has such a column. */
bool turbostat_is_telling(const char *title);

bool turbostat_is_busy(const char *title);

/* Finds the ratios among the columns, and their denominators. */
void turbostat_link_ratios(struct column *columns, size_t count);

enum role turbostat_role_of(const char *title);
bool turbostat_is_amount(const char *title);

/* Whether the ids of a core come again after those of another. */
bool turbostat_do_cores_recur(struct run_builder *draft);

/* Judged from the CPUs on which a column has had values. */
enum domain turbostat_domain_of(const struct run_builder *draft, const struct import_event *event);
