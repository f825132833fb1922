/*
 * Finds out what perf stat -r has printed. It should print means, but version 6.1 prints the counts
 * of the last run, and some later ones the sums of all runs. Only the numbers show which it was.
 */
#pragma once

#include "run.h"

/* Changes the run's divisor, spread_factor and coverage if the counts are no means. */
void perf_check_repeats(struct perf_run *run);
