/* Compares the Totals of summaries, and tells whether their differences are more than noise. */
#pragma once

#include "percore/metric/summary.h"

enum direction {
    DIRECTION_UNKNOWN, /* A value is absent, or there are too few runs to know the noise. */
    DIRECTION_NOISE,
    DIRECTION_HIGHER,
    DIRECTION_LOWER,
    DIRECTION_COUNT,
};

/* The output calls these verdicts. */
extern const char *const direction_names[DIRECTION_COUNT];

/* The Total of one row in one summary against that in another, the base. */
struct change {
    const struct summary_row *row;        /* It gives the kind, name and unit. */
    struct moments base, other;           /* An absent Total has no runs. */
    double base_coverage, other_coverage; /* The mean over the runs; NaN if absent. */
    struct estimate difference;           /* NaN if either Total is absent. */
    struct estimate fraction;             /* The difference over the base; NaN if not finite. */
    enum direction direction;
};

/* A change between two neighbours of a series. */
struct series_step {
    size_t input; /* The later of the two. */
    struct change change;
};

struct comparison {
    struct summary *const *inputs;
    size_t input_count;
    const struct summary_row **rows; /* The rows of all inputs: events, then metrics. */
    size_t row_count;
    struct series_step *steps; /* With three or more inputs, each row's largest step. */
    size_t step_count;
};

/* `row` may belong to any summary, as rows are matched by name. */
struct change change_between(const struct summary *base, const struct summary *other,
                             const struct summary_row *row);

/* Fills in only the two Totals and their coverages, which takes far less time. */
struct change change_of_totals(const struct summary *base, const struct summary *other,
                               const struct summary_row *row);

/* Compares a row of an input with the first input. A series may be long, so nothing is kept. */
struct change comparison_change(const struct comparison *comparison, size_t input, size_t row);

bool change_has_values(const struct change *change);

/* Whether the change has both values, and one was counted for only part of the time. */
bool change_is_estimate(const struct change *change);

/* Fails if the inputs differ in scope or mode, or none has a Total in common with the first. */
const struct comparison *comparison_build(struct arena *arena, struct summary *const *inputs,
                                          size_t input_count, struct error *error);
