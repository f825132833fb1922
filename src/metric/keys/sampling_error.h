/* Tells how sure a value is that rests on samples. n samples have a relative error of 1 / sqrt(n).
 */
#pragma once

#include "terms.h"

/* The tallies from which a formula's inputs were summed. */
struct sampled_inputs {
    const struct tally_layout *layout;
    const struct metric_terms *terms;
    const struct tally *own, *of_all_keys;
};

struct sampling_error {
    uint64_t samples; /* of the formula's event that has the fewest */
    double fraction;  /* the standard error over the value; it may be infinite */
    /* The value falls as some count rises. Such a ratio or difference can be far off. */
    bool is_fragile;
};

struct sampling_error sampling_error_of(const struct sampled_inputs *sampled,
                                        const struct bound_metric *metric, double *inputs);
