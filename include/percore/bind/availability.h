/* Tells which parts of a bound group cannot be measured, and why. */
#pragma once

#include "percore/bind/resolver.h"

/* Returns PRESENT if some measured core type has all events of the metric, or else the reason. */
struct availability bind_availability(const struct resolver *resolver,
                                      const struct bound_group *bound,
                                      const struct bound_metric *metric);

/* Returns the availability and the name of a row. A group's rows are its events, then its metrics.
 */
struct availability bind_row_availability(const struct resolver *resolver,
                                          const struct bound_group *bound, size_t row,
                                          const char **name);

/* Returns the text for bound_group.missing. Names that share a cause are listed together. */
const char *bind_describe_missing(const struct resolver *resolver, const struct bound_group *bound);

/* Fails if nothing of a group can be measured. A custom group must be measurable in full. */
bool bind_require(const struct resolver *resolver, const struct bound_group *bound,
                  struct error *error);

/* Returns how many metrics to skip: LIKWID's groups all start with run time, clock and CPI. */
size_t bind_first_own_metric(const struct bound_group *bound);
