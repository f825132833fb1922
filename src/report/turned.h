/*
 * Turns a table into a grid, so that each CPU or key has a line and each metric a column. The
 * compact format shows every table so, and the other formats for people those by key.
 */
#pragma once

#include "percore/base/sysfs.h"
#include "percore/report/grid.h"
#include "percore/report/page.h"

enum turned_form {
    TURNED_WHOLE, /* Total, Min, Max and Avg are the last lines. */
    /* CPUs get only a Total, and keys none. A metric keeps its column through an interval in which
     * it has no value. */
    TURNED_INTERVAL,
};

struct turned_table {
    struct grid grid;
    size_t leading_count;   /* These first columns are the same for each group of the window. */
    struct name_list notes; /* the footnotes that only a turned table needs */
    bool shows_events;
    bool needs_total; /* Some value stands in no other line. */
};

struct turned_table turned_build(const struct page *page, enum turned_form form);
