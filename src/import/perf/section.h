/*
 * Turns a section of a perf stat log into runs. A section is a report, a series of intervals, or
 * consecutive lines of -x or -j. It may hold several runs, or only repeat the section before it.
 */
#pragma once

#include "import/perf/parse/text.h"

/* The sum of each event over a series of intervals. Zeroed, there was no such series. */
struct perf_sums {
    struct arena arena;
    struct name_index by_event;
};

/* Returns how many lines make one run, for lines that have neither times nor a header. */
size_t perf_lines_of_a_run(const struct perf_count *counts, size_t count);

/* Adds the runs. `sums` are those of the previous section, and become those of this one. */
void perf_add_section(struct import *import, const struct perf_report *report,
                      struct perf_count *counts, size_t count, struct perf_sums *sums);
