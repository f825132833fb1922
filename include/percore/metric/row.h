/* A row of a table holds the values of one event or metric. See table.h. */
#pragma once

#include "percore/snapshot/schema.h"

enum row_kind {
    ROW_EVENT,
    ROW_METRIC,
    ROW_KIND_COUNT,
};

/* The Total is computed as one more column, of all CPUs. The others are taken over the columns. */
enum stat_kind {
    STAT_TOTAL,
    STAT_MIN,
    STAT_MAX,
    STAT_AVG,
    STAT_COUNT,
};

extern const char *const stat_titles[STAT_COUNT];
/* The names in JSON and CSV. */
extern const char *const stat_keys[STAT_COUNT], *const row_kind_names[ROW_KIND_COUNT];

/* One value, or the reason why there is none. The numbers are valid only if it is PRESENT. */
struct cell {
    enum absence absence;
    double value;    /* It is always finite. */
    double coverage; /* The share of the time that was counted. Below 1, `value` is an estimate. */
    /* For a mean of runs, or else a function: the standard error as a fraction of `value`, or NaN.
     */
    double spread;
    uint64_t samples; /* For a function, even if absent: the fewest that any of its events has. */
};

struct row {
    const char *name;
    const char *counter; /* As in struct bound_event; "" for a metric. */
    enum domain domain;  /* The widest domain of its events. */
    enum scope scope;    /* It may be SCOPE_SYSTEM in a task's table, as for a package's power. */
    struct cell *cells;  /* By column. */
    struct cell stats[STAT_COUNT]; /* If every cell is absent, the Total has the reason. */
    struct metric_label label;
    bool is_imported;   /* Another tool computed the values, and did not give their events. */
    struct cell unseen; /* In a table by key: the cell of a key that counted nothing. */
};

/* Sets Min, Max and Avg from the cells. */
void row_summarise_columns(struct row *row, size_t column_count);

/*
 * Takes in the cells and the Total of a variant of the row's formula. A cell in which both have a
 * value gets none, since nothing says how to combine them.
 */
void row_merge_variant(struct row *row, const struct row *variant, size_t column_count);

/* Whether a metric has a unit that its name does not show, as a vendor's metric may. */
bool row_hides_unit(const struct row *row);

/* Returns a metric's name for people, to which that unit is added. */
const char *row_name_with_unit(struct arena *arena, const struct row *row);

/* Whether some column, or the Total, has a value. Output for people leaves out other rows. */
bool row_has_value(const struct row *row);

/* What a name that the user gives is matched with. */
struct row_name {
    enum row_kind kind;
    const char *name;
    size_t title_bytes; /* The length of the name without its unit and suffix. */
};

/* `title` is NULL if it is the whole name. */
struct row_name row_name_of(enum row_kind kind, const char *name, const char *title);

/* Whether two rows differ only in a suffix, as "NAME", "NAME#2" and "NAME#GROUP" do. */
bool row_names_share_stem(const struct row_name *a, const struct row_name *b);

/*
 * Finds a name in any letter case, and without its unit or perf's ":u" if that is clear. Else it
 * returns NULL, and the error has the nearest name.
 */
const struct row_name *row_name_find(const struct row_name *names, size_t count, const char *wanted,
                                     struct error *error);
