/* Binds the names in a group to channels, on a live machine or in a file. */
#pragma once

#include "percore/bind/availability.h"

/*
 * Chooses an alternative of each first() and numbers the events. It leaves since_ns at 0. Only bad
 * input is a failure: an event that cannot be measured is bound as absent.
 */
bool bind_group(const struct resolver *resolver, const struct group *group,
                struct bound_group *bound, struct error *error);
