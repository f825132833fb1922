/* What the live view keeps of the breakdowns between frames. The folder breakdown/ fills it in. */
#pragma once

#include "history/long_sum.h"
#include "live_threads.h"
#include "percore/bind/by_key.h"
#include "percore/metric/key_shares.h"
#include "percore/metric/table_keys.h"
#include "shown_table.h"

/* All that the lines depend on. They are built anew only when this changes. */
struct key_query {
    uint64_t window_number; /* 0 if there is no breakdown */
    const struct bound_group *group;
    enum row_kind kind;
    enum by by;
    struct cpuset cpus; /* empty for all */
    struct held_key within;
    struct key_listing listing;
    size_t top;
    bool has_cursor; /* Only the Tasks view has one. It also lists threads that did not run. */
    struct period baseline;
    bool percent;
};

struct key_line {
    const struct key *key;
    const char *name;
    size_t column;                    /* NO_COLUMN if the key has no counts in this window */
    struct period seen;               /* The key lived at some time in this period. */
    const struct live_thread *thread; /* set if the line was listed from /proc */
};

/* The sum of the breakdowns in the shown window. It serves every table and CPU until the next. */
struct taken_window {
    struct arena arena;
    struct key_window window; /* Its breakdown is NULL if there is none. */
    struct period period;
    uint64_t reached_ns; /* The breakdown of an interval may come a moment after its sample. */
    const struct bound_group *group;
    uint64_t number;        /* Each window that is taken gets a new one. */
    uint64_t kept_until_ns; /* by the clock, if the window only grows */
};

/* Binding a group for tasks takes longer than building its table, so it is kept between frames. */
struct kept_binding {
    struct arena arena;
    const struct schema *schema;
    const struct bound_group *group;
    enum breakdown_kind kind;
    const bool *has_counter;
    const struct key_group *binding;
};

struct taken_windows {
    struct taken_window taken[BREAKDOWN_KIND_COUNT];
    uint64_t window_count;
    struct long_sum long_sum;
    bool is_adding_up; /* Further frames must be drawn, each of which does a part of that. */
};

struct shown_keys {
    struct kept_binding kept;
    struct key_query query;
    struct shown_table shown; /* Its table is NULL if the window has no breakdown. */
    struct key_shares shares; /* only by function */
    struct key_line *lines;
    int line_count;
    int cursor; /* an index into `lines` */
    int first;  /* the first line in sight */
    size_t state_count;
};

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
    uint64_t window_number;

    enum by by;
    struct who_point *points[WHO_POINT_LIMIT]; /* in the order of time */
    int point_count;
    struct who_mark marks[WHO_MARK_LIMIT];
    uint64_t frame;
};

/* Returns whether the table has keys of others that get no line. A function may be run by both, so
 * its table has only the workload's counts. */
bool keys_hide_others(const struct key_query *query);

/* Returns whether a line stands for a task, an interrupt or a function, and not for `other` or
 * `idle`. */
bool key_line_is_named(const struct key_line *line);

void taken_window_free(struct taken_window *taken);
void taken_windows_free(struct taken_windows *windows);
void keys_free(struct shown_keys *keys);
void who_free(struct who *who);
