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
    size_t row_count; /* those of any input: events, then metrics */
    /* By input and row, against the first input. The first's own are there too. */
    struct change **changes;
    struct series_step *steps; /* with three or more inputs: each row's largest */
    size_t step_count;
};

/* `row` may be of any summary. */
struct change change_between(const struct summary *base, const struct summary *other,
                             const struct summary_row *row);

bool change_has_values(const struct change *change);

/* Whether it has values, and one was counted for only part of the time. */
bool change_is_estimate(const struct change *change);

/* NULL if the inputs differ in scope or mode, or none has a value in common with the first. */
const struct comparison *comparison_build(struct arena *arena, struct summary *const *inputs,
                                          size_t input_count, struct error *error);
