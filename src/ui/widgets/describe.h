/* Gives the words and colours for the shown table, and writes them in its borders. Texts last for
 * one frame. */
#pragma once

#include "panel.h"
#include "ui/model/state.h"

/* Returns a title such as "CPU 5", "socket0" or "Total". */
const char *slot_title(struct ui *ui, size_t slot);

/* Returns the core type to show beside a column's name, or "". */
const char *column_type(const struct ui *ui, size_t column);

/* Returns a title such as "Clock [MHz]", with a star if the row describes the whole machine. */
const char *row_title(struct ui *ui, const struct shown_row *row);

/* Returns what the columns are, in the plural. */
const char *columns_noun(const struct ui *ui);

const char *cell_text(struct ui *ui, const struct shown_row *row, size_t slot);
enum role cell_role(const struct ui *ui, const struct shown_row *row, size_t slot);

/* Returns why a cell is absent or an estimate, or NULL for an exact value. */
const char *cell_remark(struct ui *ui, const struct shown_row *row, size_t column);

/* Returns why a row of the table cannot be counted in a column, with the remedy; or NULL. */
const char *row_cause(struct ui *ui, size_t row, size_t column);

/* Returns a time of the run, with enough decimals to tell its samples apart. */
const char *sample_time_text(struct ui *ui, uint64_t time_ns);

/* Says in the top border what the table is. Without shown rows it says why, and returns false. */
bool draw_table_title(struct ui *ui, struct panel *panel);

/* Fills the rest of the bottom border with the cursor's remark and the selected CPUs. */
void draw_cursor_remark(struct ui *ui, struct panel *panel);
