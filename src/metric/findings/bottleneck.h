/* Puts the flagged path of a table's top-down tree into words. */
#pragma once

#include "percore/metric/table.h"

#define BOTTLENECK_KIND "bottleneck"

enum {
    BOTTLENECK_LIMIT = 3,
};

/* Gives a finding for each path of the busy columns, the busiest first. Returns their number. */
size_t find_bottlenecks(struct arena *arena, const struct table *table,
                        struct finding findings[BOTTLENECK_LIMIT]);
