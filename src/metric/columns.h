/* Which measured CPUs share a column. */
#pragma once

#include "percore/metric/table.h"

/* Fills in the table's columns. Returns the column of each measured CPU, in their order. */
const size_t *columns_build(struct arena *arena, struct table *table);
