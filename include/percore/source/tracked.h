/* Channels that are no reads of their own, but each CPU's sum over the breakdown of tasks. */
#pragma once

#include "percore/snapshot/breakdown.h"

/* Whether a group that is shown has such a channel. */
bool tracked_is_shown(const struct schema *schema);

/* Adds one interval to the readings of those channels. */
void tracked_add(struct snapshot *totals, const struct breakdown *tasks);
