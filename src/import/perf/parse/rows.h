/* Parses the rows of perf stat --metric-only, which --topdown implies, as text or with -x. */
#pragma once

#include "count.h"
#include "metric_names.h"

/* Parses the current line. If it is no row but looks like one, it is LINE_OTHER with a fault. */
enum perf_line_kind perf_read_row(struct perf_line *line, const struct perf_heading *heading);
