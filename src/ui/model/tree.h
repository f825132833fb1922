/*
 * The lines of the top-down tree, and the group that must be counted for them. While the tree or a
 * node's functions are in sight, that group takes the place of the one that the user was watching.
 */
#pragma once

#include "state.h"

struct tree_line {
    const struct group_metric *metric;
    uint32_t level;
    bool has_children, is_open;
};

struct tree_lines {
    struct tree_line *lines;
    int count, cursor;
};

/* Returns the nodes that are in sight for some CPUs. They last for one frame. */
struct tree_lines tree_lines_of(struct ui *ui, struct cpu_list cpus);

void tree_set_open(struct ui *ui, const struct tree_line *line, bool opens);

/* Returns whether there is a tree to show. In a live run that is known only once it is opened. */
bool tree_is_offered(const struct ui *ui);

/* Shows the group that the selection needs now, or else the earlier one. Call it before a frame. */
void tree_follow(struct ui *ui);
