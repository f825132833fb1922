/* What another tool's output states, beyond the values of its columns. */
#pragma once

#include "percore/metric/table.h"

/* Adds the Totals and spreads of table->schema->origin to a table that is otherwise built. */
void imported_complete(struct table *table, const struct snapshot *from, const struct snapshot *to);
