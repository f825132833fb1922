/* Writes what the views show to a report, in the report's format. */
#pragma once

#include "percore/report/report.h"
#include "ui/model/state.h"

/* Writes the shown table with its findings. */
void dump_table(struct ui *ui, struct report *report);

/* Writes a table for each sample of the widest plot, or the shown table if there is none. */
void dump_intervals(struct ui *ui, struct report *report);

/* Does the same with tables by key, for the timeline by who ran. */
void dump_key_intervals(struct ui *ui, struct report *report);

/* Writes the lines of the Tasks view. */
void dump_tasks(struct ui *ui, struct report *report);
