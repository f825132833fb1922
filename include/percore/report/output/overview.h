/*
 * Writes what a history holds besides the tables that were asked for: its tables by CPU and by each
 * kind of key, and its timelines. This is for a format that has `write_timeline`.
 */
#pragma once

#include "percore/report/report.h"
#include "percore/snapshot/history.h"

/* Set the first three fields and perhaps those up to the gap. Zero the rest. */
struct overview {
    struct report *report;
    const struct history *history;
    enum by by;                /* That of the tables that were asked for. */
    const char *only_group;    /* NULL for all. */
    const struct cpuset *cpus; /* Breakdowns have only these CPUs; NULL for all. */
    uint64_t from_ns;          /* Timelines start here, or where the history does. */
    uint64_t interval_ns;      /* That of a live run that is followed. Else 0. */
    size_t later_run_count;    /* The page must have room for so many more. */
    bool tells_delay;          /* If the timelines take long, a note says how long. */

    struct snapshot reached;
    struct followed_group *groups;
    size_t group_count, cell_count;
};

/* Adds the history's new intervals to the timelines, before a live run forgets them. */
void overview_follow(struct overview *overview);

/* Writes the tables of a window, and the timelines up to its end. */
void overview_write(struct overview *overview, struct period window);

/* Makes it ready for another history. */
void overview_free(struct overview *overview);
