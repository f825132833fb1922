/* Gets the metrics and events that are built into perf, for machines without a vendor's files. */
#pragma once

#include "catalog/lookup/query.h"

/*
 * Returns the path of a file in the user's cache that holds, in Linux's layout, what `perf list -j`
 * prints for a core type. It runs perf only if the file is missing. Returns NULL without a perf.
 */
const char *perf_list_path(struct catalog *catalog, size_t core_type);
