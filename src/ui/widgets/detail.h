/* The detail pane, which explains the cell under the cursor: its formula, sources and coverage. */
#pragma once

#include "panel.h"
#include "ui/model/state.h"

void detail_draw(struct ui *ui, struct panel *panel);
