/* Draws the title line, the tabs, the path and the key bar. Each is filled in order of importance.
 */
#pragma once

#include "ui/model/state.h"

void bars_draw(struct ui *ui);
