/* Changes the run, the group or the window of time that is shown, and rebuilds the shown table. */
#pragma once

#include "state.h"

/* Builds the shown table and the trend from the selection, the playhead and the baseline. */
void ui_rebuild(struct ui *ui);

/* Shows the first group of a history: a file from its start, and a live run at its newest sample.
 * Of the selection, only the view, `by` and how keys are listed are kept. */
void ui_show_run(struct ui *ui, const struct history *history);

/* Shows a group of the session's schema. A paused live run stays paused only if the group was
 * already counted at the playhead. */
void ui_show_group(struct ui *ui, const char *name);

/* Counts a group, unless that is done anyway, and shows it. On failure nothing changes. */
bool ui_count_and_show(struct ui *ui, const struct group *group, struct error *error);

/* Returns a table of the shown window whose one column has some CPUs. It lasts for one frame. */
const struct table *ui_table_of_cpus(struct ui *ui, const struct cpuset *cpus);

/* Moves on to the newest sample, or to the next frame of a file. Does nothing while paused. */
void ui_advance(struct ui *ui);
void ui_resume(struct ui *ui);

/* These two pause, and then move as playhead_move and playhead_step do. */
void ui_seek(struct ui *ui, uint64_t time_ns);
void ui_step(struct ui *ui, int direction);

/* Sets the mark at the playhead, or drops it. */
void ui_set_mark(struct ui *ui, bool marked);

/* Makes the window on screen the baseline, and drops the mark. */
void ui_set_baseline(struct ui *ui);
