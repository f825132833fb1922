/* Words what a bound group cannot measure. */
#pragma once

#include "percore/bind/bind.h"

/* Returns the text for bound_group.missing. */
const char *describe_missing(const struct resolver *resolver, const struct bound_group *bound);
