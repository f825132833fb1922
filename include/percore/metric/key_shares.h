/* Gives each function's share of a table by function, and how sure that is. */
#pragma once

#include "percore/metric/table.h"

/* An error is given as the half-width of a 95 % interval, which is this many standard errors. */
#define ERRORS_PER_MARGIN 1.96

/* In percent. Either is NaN if it is not known. */
struct key_share {
    double percent, margin;
};

struct key_shares {
    const struct row *row;       /* what they are shares of */
    struct key_share *of_column; /* `idle` has none, and is no part of the whole. */
};

/* They are shares of the row that sorts the table if its columns add up, and else of CPU time. */
struct key_shares table_key_shares(struct arena *arena, const struct table *table);
