/* The columns of turbostat. */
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

bool turbostat_is_heading(struct fields fields);
enum role turbostat_role_of(const char *title);
bool turbostat_is_amount(const char *title);

/* Judged from the CPUs on which a column has had values. */
enum domain turbostat_domain_of(const struct draft *draft, const struct event *event);
