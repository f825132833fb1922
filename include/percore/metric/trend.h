/* The recent past of every cell of a table, for sparklines, graphs and the timeline. */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

enum {
    TREND_LIMIT = 2048,
};

struct trend_point {
    uint64_t from_ns, to_ns;
    float values[]; /* by row and slot; NaN where absent */
};

/* Points without gaps, oldest first. A slot is a column or, after those, a STAT. Zeroed is empty.
 */
struct trend {
    const struct group *group;
    uint64_t since_ns;
    enum by by;
    enum row_kind kind;
    size_t row_count, slot_count;
    struct trend_point *points[TREND_LIMIT];
    int count, capacity;
    int shown;      /* the point that holds the moment on screen */
    bool exhausted; /* the history has nothing older */
};

/*
 * Makes the trend reach the end of an interval and be of the group and fold of `table`. If that is
 * the interval's table it is used as it is.
 */
void trend_follow(struct trend *trend, const struct history *history, const struct table *table,
                  enum row_kind kind, uint64_t from_ns, uint64_t to_ns);

/* Adds one older point, if there are fewer than `wanted` up to the shown one. False if it cannot.
 */
bool trend_extend(struct trend *trend, const struct history *history, int wanted);

void trend_clear(struct trend *trend);

/* NaN for a point that does not exist. */
double trend_value(const struct trend *trend, int point, size_t row, size_t slot);

/* The first of `count` points in sight, which end as late as keeps the shown one among them. */
int trend_first_in_sight(const struct trend *trend, int count);

/* Widens low and high to hold a slot's values in `count` points from `first`. */
void trend_range(const struct trend *trend, int first, int count, size_t row, size_t slot,
                 double *low, double *high);
