/* The Tasks view, which is a table by key, and the pane that shows the top of one: under the
 * CPUs their tasks, and under the tasks of a CPU or process their functions. */
#pragma once

#include "view.h"

extern const struct view tasks_view;

void tasks_draw_pane(struct ui *ui, struct panel *panel);
