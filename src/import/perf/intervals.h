/*
 * Sorts the counts of perf stat -I into intervals, and finds their lengths. A line tells only when
 * its interval ended, and a log may have been cut anywhere.
 */
#pragma once

#include "run.h"

/* Adds all counts of the run. Without -I, they make one interval. */
void perf_add_intervals(struct perf_run *run);
