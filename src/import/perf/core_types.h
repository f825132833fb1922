/* Finds the core types of a hybrid CPU, each of which has its own PMU in perf stat's output. */
#pragma once

#include "run.h"

/* Lists the types, and adds the PMU to the name of each event of one type that lacks it. */
void perf_find_types(struct perf_run *run);

/* Returns the index of the event's core type, or -1 if it is not of one type. */
int perf_type_of(const struct perf_run *run, const struct perf_name *name);

/* Records that a column has a line of that type. perf_settle_types then decides each column's. */
void perf_note_type(struct perf_run *run, const struct import_column *column, int type,
                    bool is_counted);
void perf_settle_types(struct perf_run *run);
