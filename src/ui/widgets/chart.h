/* Draws one row over time in braille dots: a line for each chosen column, over a band that reaches
 * from the lowest column to the highest. */
#pragma once

#include "panel.h"
#include "ui/model/state.h"

void chart_draw(struct ui *ui, struct panel *panel, const struct shown_row *row);
