/* Parses the lines of perf stat -j. */
#pragma once

#include "count.h"

enum perf_line_kind perf_read_json(struct perf_line *line);
