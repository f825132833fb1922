/*
 * Turns what local clocks showed into a time of a history. The forms are "03:10" and "03:10:30",
 * and a date may come first, as in "2026-12-30T03:10" or "2026-12-30 03:10".
 */
#pragma once

#include "percore/snapshot/history.h"

/* When clocks showed a time. They do so each day, and twice when daylight saving ends. */
struct occurrences {
    uint64_t first_ns;
    uint64_t second_ns; /* 0 if there is no other */
    /* If there is none, these tell on which side of the history the nearest one lies. */
    bool is_before, is_after;
};

/* Tells a time of day, even a faulty one, from a length of time. */
bool is_time_of_day(const char *text);

/* Fails unless the text has one of the forms. */
bool time_of_day_check(const char *text, struct error *error);

/*
 * Finds a time in a history's span, from `earliest_ns` on. It may lie outside by less than its last
 * digit, so "03:10" finds a start at 03:10:20. The error says what the history covers.
 */
bool time_of_day_find(const char *text, const struct history *history, uint64_t earliest_ns,
                      struct occurrences *found, struct error *error);

/* Returns "2026-12-30 03:10:00 to 03:20:00", or NULL if the run's start is not known. */
const char *time_of_day_describe(struct arena *arena, const struct schema *schema,
                                 struct period period);

/* Returns a time of a run as "2026-12-30 03:10:00" or "03:10:00", or NULL as above. */
const char *time_of_day_format(struct arena *arena, const struct schema *schema, uint64_t time_ns,
                               bool with_date);
