/* Parses the lines of perf stat -x, which takes any text as its separator and quotes nothing. */
#pragma once

#include "count.h"

enum perf_line_kind perf_read_csv(struct perf_line *line);
