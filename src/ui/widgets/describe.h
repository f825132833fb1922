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
const char *by_plural(enum by by);
const char *capitalised(struct ui *ui, const char *word);

/* Returns a share of one CPU's time, such as "93%". */
const char *share_text(struct ui *ui, const struct who_share *who);

/* Names the threads that used the cursor's CPUs most, with their shares; or returns NULL. */
const char *cursor_threads_text(struct ui *ui);

/* Says what stands under `other` in the shown keys. */
const char *other_text(struct ui *ui, const struct shown_keys *keys);

/* Returns a title such as "CPU 5" or "CPUs 0-3,8". */
const char *cpus_title(struct ui *ui, const struct cpuset *cpus);

const char *cell_text(struct ui *ui, const struct shown_row *row, size_t slot);
enum role cell_role(const struct ui *ui, const struct shown_row *row, size_t slot);

/* Returns why a cell is absent or an estimate, or NULL for an exact value. */
const char *cell_remark(struct ui *ui, const struct shown_row *row, size_t column);

/* Returns why a row of the table cannot be counted in a column, with the remedy; or NULL. */
const char *row_cause(struct ui *ui, const struct table *table, size_t row, size_t column);
struct availability row_availability(const struct ui *ui, const struct table *table, size_t row,
                                     size_t column);

/* Returns the core type of a column's first CPU. */
uint32_t column_core_type(const struct table *table, size_t column);

/* Returns a time of the run, with enough decimals to tell its samples apart. */
const char *sample_time_text(struct ui *ui, uint64_t time_ns);

/* Says in the top border which time a table covers, and from which baseline it shows changes. */
void draw_window_title(struct ui *ui, struct panel *panel, const struct table *table);

/* Says in the top border what the table is. Without shown rows it says why, and returns false. */
bool draw_table_title(struct ui *ui, struct panel *panel);

/* Fills the rest of the bottom border with the cursor's remark and the selected CPUs. */
void draw_cursor_remark(struct ui *ui, struct panel *panel);
