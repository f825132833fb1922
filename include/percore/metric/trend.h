/* The recent past of every cell of a table, for sparklines, graphs and the timeline. Each interval
 * is evaluated only once, so the cost of a frame does not grow with the length of the history. */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

enum {
    TREND_LIMIT = 2048,
};

/* The table of one interval. A slot is the index of a column or, after the columns, a stat. */
struct trend_point {
    uint64_t from_ns, to_ns;
    float values[]; /* by row and slot; NaN where a value is absent */
};

/* Points without gaps between them, numbered from the oldest. A zeroed trend is empty. */
struct trend {
    const struct group *group;
    uint64_t since_ns;
    enum by by;
    enum row_kind kind;
    size_t row_count, slot_count;
    struct trend_point *ring[TREND_LIMIT];
    size_t oldest; /* the place of point 0 in the ring */
    int count, capacity;
    int shown;      /* the point that holds the moment on screen */
    bool exhausted; /* the history has nothing older */
};

/* Makes the trend hold the interval that is on screen, with the group and the columns of `table`.
 * If `table` covers just that interval, its values are taken without evaluating them again. */
void trend_follow(struct trend *trend, const struct history *history, const struct table *table,
                  enum row_kind kind, uint64_t from_ns, uint64_t to_ns);

/* Adds one older point from the history. Returns false if there is none, or if there are already
 * `wanted` points up to the shown one. */
bool trend_extend(struct trend *trend, const struct history *history, int wanted);

void trend_clear(struct trend *trend);

/* Returns a point by its number, or NULL if it does not exist. */
const struct trend_point *trend_at(const struct trend *trend, int point);

/* Returns NaN if the point does not exist. */
double trend_value(const struct trend *trend, int point, size_t row, size_t slot);

/* Widens `low` and `high` to hold the values of a slot in `count` points from `first`. */
void trend_range(const struct trend *trend, int first, int count, size_t row, size_t slot,
                 double *low, double *high);
