/* Draws a top-down tree with a line for each node, since columns would not show its shape. */
#pragma once

#include "percore/report/grid.h"
#include "percore/report/page.h"

/* Whether a table is of CPUs, and has nodes below the roots. */
bool tree_grid_suits(const struct table *table);

struct grid tree_grid_build(const struct page *page);
