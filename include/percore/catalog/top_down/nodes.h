/* The built-in nodes of the top-down tree, apart from any machine. */
#pragma once

#include "percore/group/tree.h"

/* Returns the built-in nodes of all CPUs down to a level, for a file that has their events. */
const struct group *catalog_built_in_tree(struct arena *arena, uint32_t level);
