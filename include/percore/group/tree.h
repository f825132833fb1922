/*
 * A tree is a group whose metrics are nodes (struct tree_node). They stand in depth-first order, so
 * each node is followed by its descendants. Metrics that the user has added may come last.
 */
#pragma once

#include "percore/group/group.h"

#define TOP_DOWN_GROUP "TMA"

enum {
    TREE_LEVEL_LIMIT = 16,
};

/* Returns the index of a metric's parent, or NO_METRIC if it is a root or no node. */
size_t tree_parent(const struct group *tree, size_t metric);

/* Returns the level of each metric: 1 for a root, and 0 for one that is no node. */
const uint32_t *tree_levels(struct arena *arena, const struct group *tree);

/* Returns the level of the deepest node, or 0 if the group is no tree. */
uint32_t tree_depth(const struct group *tree);

/* Returns what a node means, and what usually helps. */
const char *tree_explain(struct arena *arena, const struct group_metric *metric);

/* Returns a copy with only the chosen metrics, which must include the parent of each. */
const struct group *tree_keep(struct arena *arena, const struct group *tree, const bool *is_kept);

/* Returns a copy without the nodes below a level. */
const struct group *tree_down_to(struct arena *arena, const struct group *tree, uint32_t level);
