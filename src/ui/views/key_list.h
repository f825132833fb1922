/* Draws a table by key with a line for each key, for the Tasks view and for the pane of tasks. */
#pragma once

#include "view.h"

/* Returns how many keys fit into an area. */
int key_list_room(struct rect area);

/* There must be a line and a row. */
void key_list_draw(struct ui *ui, struct panel *panel, struct shown_keys *keys);

/* Sorts by the cursor's row: highest first, and then lowest first. */
ui_handler keys_sort;
