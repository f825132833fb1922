/*
 * Writes the intervals of a timeline under one heading. The groups of an interval stand side by
 * side, so its lines are held back until all of them have come.
 */
#pragma once

#include "layout.h"
#include "numbers.h"
#include "report/turned.h"

/* A zeroed timeline is empty. */
struct timeline {
    struct arena held_arena;
    struct grid held; /* the interval that is not yet written; it has no rows if there is none */
    uint64_t held_end_ns;

    /* These have an item for each column, and hold what the intervals so far tell of it. */
    struct arena arena;
    struct name_list titles;
    struct number_scale *scales;
    struct column_need *needs;

    struct arena layout_arena;
    struct layout layout;
    int time_decimals;
    bool is_by_key;
};

void timeline_add(struct timeline *timeline, const struct page *page,
                  const struct turned_table *turned);

/* Writes the interval that is held back. */
void timeline_flush(struct timeline *timeline, FILE *stream);

/* Does the same, and leaves the timeline empty. */
void timeline_finish(struct timeline *timeline, FILE *stream);
