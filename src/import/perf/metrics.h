/* Adds the metrics of a run of perf stat: those that perf printed, and those percore derives. */
#pragma once

#include "run.h"

/* Whether the event was counted in user mode only, in which it is always 0. */
bool perf_needs_kernel(const struct perf_name *name);

/* Copies the event's latest sample to the names that formulas use: "cycles" for "cpu/cycles/u". */
void perf_add_aliases(struct perf_run *run, const struct perf_name *name,
                      const struct import_event *event, const struct import_column *column);

/* Adds the metrics that perf printed beside a count. */
void perf_add_imported_metrics(struct perf_run *run, const struct perf_count *count,
                               const struct perf_name *name, const struct import_column *column);

/* Adds the derived metrics and the CPU times, once all counts are there. */
void perf_add_run_metrics(struct perf_run *run);
