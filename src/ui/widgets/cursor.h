/* Moves the cursor through the shown table, and acts on the cell under it. */
#pragma once

#include "ui/model/state.h"

enum motion {
    MOTION_ACROSS,
    MOTION_DOWN,
    MOTION_PAGE,
};

/* Puts the cursor on a column and a shown row. -1 leaves either as it is. */
void cursor_place(struct ui *ui, int column, int row);

/* Makes a click on `rect` call cursor_place, and then the handler unless that is NULL. */
void cursor_on_click(struct ui *ui, struct rect rect, int column, int row, ui_handler *handler);

/* Moves down through the columns in their sorted order, or across through the shown rows. */
void cursor_move(struct ui *ui, enum motion motion, int steps);
void cursor_move_row(struct ui *ui, int steps);

/* Selects the CPUs of the cursor's column, or lets them go. */
ui_handler cursor_select;

/* Sorts the columns by the cursor's row: first descending, then ascending, then not at all. */
ui_handler cursor_sort;
