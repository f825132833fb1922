/* Draws a whole frame on the canvas, so that every part of it shows the same moment. */
#pragma once

#include "ui/model/state.h"

void ui_draw(struct ui *ui, int width, int height);
