/* Draws the names of the table's columns and rows as labels that can be clicked. */
#pragma once

#include "ui/model/state.h"

/* Draws the titles of the shown rows in one line, scrolled so that the cursor's is in sight. */
void draw_row_strip(struct ui *ui, struct rect line);

/* Returns the width that the widest label of a slot needs. */
int label_width(const struct ui *ui);

/* Draws a key's name. One that is too long keeps its end, which has the ID or the last folders. */
void draw_key_name(struct pen *pen, enum role role, const char *name);

/* Draws the name of a slot, with marks for the cursor and for selected CPUs. */
void draw_label(struct ui *ui, struct rect rect, size_t slot);
