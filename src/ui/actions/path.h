/* Actions that go down from CPUs to their tasks and functions, and back up. */
#pragma once

#include "ui/model/state.h"

ui_handler act_functions, act_descend;

/* Goes back until the path has this many steps. */
ui_handler act_back_to;

/* Lists the functions of the tree's CPUs or task by a group's one event. On failure it says why. */
bool path_enter_node(struct ui *ui, const char *title, const struct group *sampled);
