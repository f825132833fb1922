/* Chooses and orders the lines of a table by key, and keeps the cursor on its key among them. */
#pragma once

#include "ui/model/state.h"

/* Lists the keys of the query, then threads that did not run, then `other` and `idle`. */
void key_lines_list(struct ui *ui, struct shown_keys *keys);

/* Finds the selection's key and row. A key that has gone keeps its line until the cursor leaves. */
void key_lines_place_cursor(struct ui *ui, struct shown_keys *keys);

/* Puts the cursor on a line. Above the first, it lets go of its key and stays at the top. */
void key_lines_go_to(struct ui *ui, struct shown_keys *keys, int line);
