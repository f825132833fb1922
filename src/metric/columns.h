/* Which measured CPUs share a column. */
#pragma once

#include "percore/metric/table.h"

/* Linux hides the place of an offline CPU, so one that was never online belongs to no core or
 * socket. */
struct cpu_list columns_choose_cpus(struct arena *arena, const struct snapshot *from,
                                    const struct snapshot *to, enum by by);

/* Fills in the table's columns. Returns the column of each measured CPU, in their order. */
const size_t *columns_build(struct arena *arena, struct table *table);
