/* Parses a line of perf stat whose form is not known: text, CSV or JSON. */
#pragma once

#include "count.h"

/* Parses the import's current line, without changing it. */
enum perf_line_kind perf_read_line(struct perf_line *line);
