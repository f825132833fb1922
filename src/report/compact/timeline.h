/*
 * Writes the intervals of a timeline under one heading. The groups of an interval stand side by
 * side, so its lines are held back until all of them have come.
 */
#pragma once

#include "layout.h"
#include "numbers.h"
#include "report/turned.h"

enum time_form_id {
    TIME_UNCHOSEN,
    TIME_AS_NUMBER, /* Some tools only number their intervals. */
    TIME_OF_DAY,
    TIME_IN_MS,
    TIME_IN_US,
};

/* A zeroed timeline is empty. */
struct compact_timeline {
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
    enum time_form_id time_form; /* The first interval decides it. */
    bool is_by_key;
    bool needs_total; /* as in struct turned_table, for any table so far */
};

void compact_timeline_add(struct compact_timeline *timeline, const struct page *page,
                          const struct turned_table *turned);

/* Returns the end of an interval as its lines give it, such as "03:10:00" or "0.250 s". */
const char *compact_timeline_describe_end(struct compact_timeline *timeline,
                                          const struct page *page);

/* Writes the interval that is held back. */
void compact_timeline_flush(struct compact_timeline *timeline, FILE *stream);

/* Does the same, and leaves the timeline empty. */
void compact_timeline_finish(struct compact_timeline *timeline, FILE *stream);
