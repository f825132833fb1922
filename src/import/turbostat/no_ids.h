/*
 * Finds the intervals of a turbostat table that has no column of ids. Its rows are either the
 * summaries of --Summary, or a summary followed by the CPUs. Only their values tell which.
 */
#pragma once

#include "rows.h"

/* Looks ahead from a heading, and returns how many rows an interval has: 1 for summaries alone. */
size_t turbostat_count_rows_of_interval(const struct turbostat_run *run);
