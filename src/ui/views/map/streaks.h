/* Draws the timeline by who ran. Each key has a letter and a colour, so a task that moves to
 * another CPU, or intrudes on one, is a streak. */
#pragma once

#include "ui/widgets/plot.h"

/* Each column of the table gets `height` lines of `rect`, from the first line in sight. */
void streaks_draw(struct ui *ui, struct rect rect, int height, const struct plot *plot,
                  struct rect title, struct rect legend);
