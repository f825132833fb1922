/* Comparisons as text. */
#pragma once

#include "percore/metric/comparison.h"
#include "percore/report/report.h"

/* As a table, CSV, JSON or Markdown. */
void report_write_comparison(struct report *report, const struct comparison *comparison);
