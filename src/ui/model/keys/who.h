/* Who used each CPU, in the shown window and at each point of the trend. A point keeps only each
 * key's share of the time, so it is much smaller than its breakdown, and is computed only once. */
#pragma once

#include "percore/metric/table.h"

enum {
    WHO_POINT_LIMIT = 1024,
    WHO_MARK_LIMIT = 52, /* the letters of both cases */
};

/* A key on one CPU, or on the CPUs of a column. */
struct who_share {
    uint64_t id; /* the same for the key at every point */
    uint32_t cpu;
    float share; /* of one CPU's time; for interrupts, their number in a second */
    bool is_estimate, is_other;
    const char *name; /* NULL for nobody */
};

struct who_point {
    struct period period;
    bool is_known; /* The period has a breakdown. */
    size_t count;
    struct who_share shares[]; /* in the order of `id` */
};

struct who_leaders {
    struct who_share first, second;
};

/* The letter and the colour of a key in the timeline. A key keeps them while it is in sight. */
struct who_mark {
    uint64_t id;
    uint64_t frame; /* the last in which it was drawn; 0 if the letter is free */
    int colour;
};

/* A zeroed one is empty. */
struct who {
    struct who_point *threads; /* of the shown window; or NULL */
    uint64_t reached_ns;

    enum by by;
    struct who_point *points[WHO_POINT_LIMIT]; /* in the order of time */
    int point_count;
    struct who_mark marks[WHO_MARK_LIMIT];
    uint64_t frame;
};

struct ui;

void who_free(struct who *who);

/* Returns the two keys that used each column of the shown table most. The point may be NULL. */
const struct who_leaders *who_leads(struct ui *ui, const struct who_point *point);

/* Returns the threads of the shown window, or NULL if it has no breakdown. */
const struct who_point *who_threads(struct ui *ui);

/* Returns the keys at a point of the trend, or NULL if who_extend has not computed them. */
const struct who_point *who_at(const struct ui *ui, int point);

/* Computes one point that the last frame wanted and lacked. Returns false if there is none. */
bool who_extend(struct ui *ui);

/* Returns a key's share on some CPUs, or on all if `cpus` is NULL. */
double who_share_of(const struct who_point *point, const struct key *key,
                    const struct cpuset *cpus);
