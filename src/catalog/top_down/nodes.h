/* The nodes of the top-down tree that percore has built in. */
#pragma once

#include "percore/group/tree.h"

struct built_in_node {
    const char *title, *parent; /* The parent is NULL for a root. */
    const char *vendor_name;    /* Intel's, by which deeper nodes find their parent */
    const char *share;          /* a formula over portable names, from 0 to 1 */
    const char *threshold;
    const char *sample_events, *meaning, *advice;
    bool is_optional_root; /* Other roots stay where they cannot be counted, and say why. */
};

/* Each node comes after its parent. */
extern const struct built_in_node built_in_nodes[];
extern const size_t built_in_node_count;

/* Returns the group of the tree, without any node. */
struct group *top_down_new_group(struct arena *arena);

/* Returns a built-in node as a metric. The caller may fill in the rest of `*node`. */
struct group_metric built_in_metric(struct arena *arena, const struct built_in_node *built_in,
                                    struct tree_node **node);

/* Returns the four roots that every CPU's tree has. The group lasts for good. */
const struct group *top_down_roots(void);
