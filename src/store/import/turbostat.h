/* The tables of turbostat. */
#pragma once

#include "draft.h"

enum role {
    ROLE_VALUE,
    ROLE_IGNORED,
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
};

struct parser {
    struct import *import;
    struct draft *draft; /* NULL before a run's heading */
    struct column *columns;
    size_t column_count, id_count;
    bool has[ROLE_COUNT];
    int separator;

    size_t rows_under_heading;
    size_t *last_interval_of; /* by place, counted from 1 */
    size_t place_count;
    double *times_s; /* of the day, at the end of each interval */
    size_t time_count;
    double command_s, next_command_s; /* how long the command took; or 0 */
    bool rows_lack_cpus;              /* so only the first under each heading can be read */
    bool has_noted;
};

/* A line under a heading. One that is no row is passed over. */
bool turbostat_read_row(struct parser *parser, struct fields cells);

/* ---- turbostat_columns.c ---- */

bool turbostat_is_heading(struct fields fields);
enum role turbostat_role_of(const char *title);
bool turbostat_is_amount(const char *title);

/* Whether the ids of a core come again after those of another. */
bool turbostat_do_cores_recur(struct draft *draft);

/* Judged from the CPUs on which a column has had values. */
enum domain turbostat_domain_of(const struct draft *draft, const struct event *event);
