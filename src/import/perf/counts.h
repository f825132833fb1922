/* Adds the counts of perf stat to a run, each under its event and in its column. */
#pragma once

#include "run.h"

/* Looks at all counts, and sets the label, scope and mode of the run. */
void perf_describe_run(struct perf_run *run);

/* Adds a count and its metrics to the latest interval. */
void perf_add_count(struct perf_run *run, const struct perf_count *count);

/* Returns the value of cpu-clock or task-clock, or NaN for any other event. */
double perf_cpu_time_s(const struct perf_run *run, const struct perf_count *count);
