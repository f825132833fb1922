/*
 * Computes one row's value for several parts together: counts are summed, then the formula applies.
 */
#pragma once

#include "parts.h"

struct part_list {
    const struct merge_part **parts;
    size_t count;
};

/*
 * Parts that lack the value are left out, and lower its coverage. `inputs` has room for the row's
 * leaves, and gets what the formula was given.
 */
struct cell pool_row(const struct merged_group *group, size_t index, struct part_list list,
                     double *inputs);
