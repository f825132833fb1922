/* What a breakdown of regions has beyond the counts: the time in a region, and misused markers. */
#pragma once

#include "fold.h"

#define ALL_KEYS SIZE_MAX

/*
 * Returns the longest time that any thread spent in the regions of a key, or of ALL_KEYS. Threads
 * that lived one after the other count as one, since they share a lane.
 */
uint64_t regions_elapsed_ns(const struct key_fold *fold, size_t key);

/* Returns the calls of all keys. */
uint64_t regions_call_count(const struct key_fold *fold);

/* Lists the regions that have a count of that misuse, as in "solve, io (3 times)"; or NULL. */
const char *regions_list_misused(struct arena *arena, const struct key_fold *fold,
                                 enum key_quantity quantity);
