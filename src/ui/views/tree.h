/* The view of the top-down tree. */
#pragma once

#include "ui/model/tree.h"
#include "view.h"

extern const struct view tree_view;

/* Returns the lines of the view, for the CPUs or the task that it shows. */
struct tree_lines tree_view_lines(struct ui *ui);

/* Returns the CPUs whose nodes it shows. For a task, they are those on which it ran. */
struct cpu_list tree_view_cpus(struct ui *ui);
