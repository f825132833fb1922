/* The table by key that the Tasks view and the pane of tasks show, with a line for each key. */
#pragma once

#include "ui/model/state.h"

/* Returns whether the run has a workload, and measures the tasks of others too. */
bool ui_has_workload(const struct ui *ui);

/* Returns the breakdowns of the shown window, or NULL if there are none. For a long window it may
 * set `windows.is_adding_up` instead, and goes on when that has been cleared for the next frame. */
const struct taken_window *keys_window(struct ui *ui, enum by by);

/* Returns whether the table has counts that it cannot attribute, or has folded into `other`. */
bool keys_have_other(const struct shown_keys *keys);

/* Returns a column's CPU time over wall time, or NaN if it has none. */
double keys_busy_percent(const struct shown_keys *keys, size_t column);

/* Brings the lines of the Tasks view up to date, and returns them. */
struct shown_keys *keys_for_view(struct ui *ui);

/* Does so for the pane: the top keys of the selected CPUs, or else of the cursor's. */
struct shown_keys *keys_for_pane(struct ui *ui, size_t top);

/* Does so for the pane under a list of tasks: the top functions of all those tasks. */
struct shown_keys *keys_for_function_pane(struct ui *ui, size_t top);

/* Returns a table with the lines' keys in their order, and the rest under `other`; or NULL. */
const struct table *keys_table_of_lines(struct ui *ui, const struct shown_keys *keys);

/* Returns a table of the shown window whose first column is a task or cgroup; or NULL. */
const struct table *keys_table_of_one(struct ui *ui, const struct key *key);

/* Makes the next call build the lines anew, and read /proc again. */
void keys_forget(struct ui *ui);

/* Returns the line under the cursor, or NULL if there is none. */
const struct key_line *keys_cursor_line(const struct shown_keys *keys);

/* Returns the living thread that a line stands for. Returns NULL in a file, for other kinds of key,
 * and for a thread that has ended, also if a later one has its ID now. */
const struct live_thread *keys_thread(struct ui *ui, const struct key_line *line);

/* Works like keys_thread, and also rules out a thread that got the ID within the line's own window.
 * That takes long, so only actions ask. */
const struct live_thread *keys_certain_thread(struct ui *ui, const struct key_line *line);
