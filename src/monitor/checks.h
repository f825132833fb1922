/* Warns, at the end of a run, of results that could mislead. */
#pragma once

#include "state.h"

/* Prints the warnings. The status is a failure if a group that the user named gave no value. */
enum status check_ended_run(const struct monitor *monitor);

/* Fails, with the cause, if no tracker of tasks, interrupts or functions could be opened. */
bool check_tracked(const struct monitor *monitor, enum breakdown_kind kind, struct error *error);
