/*
 * The past of one row of a table by key, for sparklines. Keys change their columns from frame to
 * frame, so a value is found by its key. Each interval is evaluated only once.
 */
#pragma once

#include "percore/metric/table_keys.h"

enum {
    KEY_TREND_POINT_LIMIT = 512,
    KEY_TREND_KEY_LIMIT = 512, /* in a point; those with the most CPU time are kept */
};

/* A zeroed trend is empty. */
struct key_trend {
    struct arena arena; /* for what follows */
    const char *group, *row;
    enum row_kind kind;
    uint64_t since_ns;
    struct key_table_request request;

    struct key_point *points[KEY_TREND_POINT_LIMIT]; /* in the order of time */
    size_t count;
};

/* Chooses a row of a table that was built with `request`. Another row or request starts anew. */
void key_trend_follow(struct key_trend *trend, const struct table *table,
                      const struct key_table_request *request, enum row_kind kind, size_t row);

/* Whether key_trend_value will answer for an interval without building a table. */
bool key_trend_has(const struct key_trend *trend, struct period interval);

/*
 * Returns a key's value in an interval, such as that of a trend_point. A key that did not run has 0
 * of a count or rate. It is NaN if it is absent or no longer known, and always for `other`.
 */
double key_trend_value(struct key_trend *trend, const struct history *history,
                       struct period interval, const struct key *key);

void key_trend_clear(struct key_trend *trend);
