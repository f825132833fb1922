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

/* Returns the number of samples of the formula's event that has the fewest. */
uint64_t sampling_fewest_samples(const struct sampled_inputs *sampled,
                                 const struct bound_metric *metric);

/* Returns the standard error of a value as a fraction of it, which may be infinite. */
double sampling_error(const struct sampled_inputs *sampled, const struct bound_metric *metric,
                      double *inputs, double value);
