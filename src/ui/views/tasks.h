/* The Tasks view, which is a table by key, and the pane that shows its top under the CPUs. */
#pragma once

#include "view.h"

extern const struct view tasks_view;

void tasks_draw_pane(struct ui *ui, struct panel *panel);
