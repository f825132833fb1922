/* Finds the heading of a turbostat table, and knows what its columns mean. */
#pragma once

#include "import/text/reader.h"

enum turbostat_role {
    ROLE_VALUE,
    ROLE_TIME,
    ROLE_PACKAGE, /* This and the later roles are ids, which say where a row belongs. */
    ROLE_DIE,
    ROLE_CORE,
    ROLE_CPU,
    ROLE_OTHER_ID, /* Nodes are among these, as turbostat numbers them anew in each package. */
    ROLE_COUNT,
};

struct turbostat_column {
    const char *title;
    enum turbostat_role role;
    bool is_amount; /* It counts something, such as entries into C6, so its intervals add up. */
    bool is_busy;   /* It is the share of the time in C0. */
    bool is_ratio;  /* It is divided by something other than the time. */
    const struct turbostat_column *denominator; /* of a ratio, if the table has it; else NULL */
};

struct turbostat_heading {
    struct turbostat_column *columns;
    size_t count, id_count;
    bool has[ROLE_COUNT];
    int separator;
};

/* Reads only the titles and the separator. If the current line is no heading, the count is 0. */
struct turbostat_heading turbostat_read_heading(struct import *import, struct arena *arena);

/* Fills in what the titles mean. */
void turbostat_describe_columns(struct turbostat_heading *heading);
