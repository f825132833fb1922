/* The start of a line in a list of functions: the name, the file, and the share with its error. */
#pragma once

#include "ui/model/state.h"

/* Returns how much of a list's width that takes. */
int function_label_width(int list_width);

/* Returns the part of a label that is left for the name. */
struct rect function_label_name(struct rect label);

/* These draw all but the name. */
void function_label_draw_headings(struct ui *ui, struct rect label, const struct shown_keys *keys);
void function_label_draw(struct ui *ui, struct rect label, const struct shown_keys *keys,
                         const struct key_line *line);
