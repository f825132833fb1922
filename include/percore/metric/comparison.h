/* What differs between summaries, and whether it is noise. */
#pragma once

#include "percore/metric/summary.h"

enum direction {
    DIRECTION_UNKNOWN, /* a value is absent, or there are too few runs to know the noise */
    DIRECTION_NOISE,
    DIRECTION_HIGHER,
    DIRECTION_LOWER,
    DIRECTION_COUNT,
};

/* The JSON's verdicts. */
extern const char *const direction_names[DIRECTION_COUNT];

/* One Total against another. */
struct change {
    const struct summary_row *row;        /* of either, for its kind, name and unit */
    struct moments base, other;           /* empty if absent */
    double base_coverage, other_coverage; /* as a cell's, in the mean of the runs; NaN if absent */
    struct estimate difference;           /* NaN if either is absent */
    struct estimate fraction; /* of the base; also NaN if that is 0 and the other is not */
    enum direction direction;
};

/* A change between two neighbours of a series. */
struct series_step {
    size_t input; /* the later one */
    struct change change;
};

struct comparison {
    struct summary *const *inputs;
    size_t input_count;
    const struct summary_row **rows; /* those of any input: events, then metrics */
    size_t row_count;
    struct series_step *steps; /* with three or more inputs: each row's largest */
    size_t step_count;
};

/* `row` may be of any summary. */
struct change change_between(const struct summary *base, const struct summary *other,
                             const struct summary_row *row);

/* A row of an input against the first input. A series may be long, so these are not kept. */
struct change comparison_change(const struct comparison *comparison, size_t input, size_t row);

/* The same with only the two sides, which takes far less time. */
struct change comparison_sides(const struct comparison *comparison, size_t input, size_t row);

bool change_has_values(const struct change *change);

/* Whether it has values, and one was counted for only part of the time. */
bool change_is_estimate(const struct change *change);

/* NULL if the inputs differ in scope or mode, or none has a value in common with the first. */
const struct comparison *comparison_build(struct arena *arena, struct summary *const *inputs,
                                          size_t input_count, struct error *error);
