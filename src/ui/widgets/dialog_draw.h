/* Draws the open dialog, if there is one, as a box over the middle of the screen. */
#pragma once

#include "ui/model/state.h"

void dialog_draw(struct ui *ui);
