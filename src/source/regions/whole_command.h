/* Adds what the whole command has counted to a breakdown of regions, for its Total. */
#pragma once

#include "percore/source/tracker.h"

/* In the system scope, the command's counts are those of its tasks. */
void whole_command_add_tasks(const struct breakdown *tasks, struct breakdown_sum *sum);

/*
 * In the task scope, they are percore's own. While a thread with markers held the counters, those
 * had none, so that time is filled in from `threads`: what such threads counted from their first
 * marker on.
 */
void whole_command_add_readings(const struct snapshot *from, const struct snapshot *to,
                                const struct breakdown *threads, struct breakdown_sum *sum);
