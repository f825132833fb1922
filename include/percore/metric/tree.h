/* Tells where the nodes of a top-down tree pass their thresholds. */
#pragma once

#include "percore/metric/table.h"

/* Returns the node that a metric's row is, or NULL. */
const struct tree_node *table_node(const struct table *table, size_t metric);

/*
 * Returns whether a node is flagged in each column. A node that has no value is not, and nor is
 * one whose threshold needs a value that is missing.
 */
const bool *table_flags(struct arena *arena, const struct table *table, size_t metric);
