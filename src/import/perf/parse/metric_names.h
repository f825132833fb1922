/*
 * Makes metric names of the titles that perf prints, such as "insn per cycle" or "%  tma_retiring".
 * A title follows a ratio, or stands in the heading of a table of --metric-only.
 */
#pragma once

#include "import/builder/run_builder.h"

struct perf_heading_cell {
    const char *name;  /* of the metric, with its unit */
    size_t end_offset; /* from the left margin, in text */
};

struct perf_heading {
    int separator; /* 0 for text */
    struct perf_heading_cell *cells;
    size_t count;
    bool has_time, has_column;
    bool is_distinctive; /* It is hardly the output of the measured program. */
};

/* Returns, for example, "tma_retiring [%]" for "%  tma_retiring". */
const char *perf_metric_name(struct arena *arena, const char *title);

/* Returns false for ratios that percore derives from the counts, such as "insn per cycle". */
bool perf_title_adds_to_counts(const char *title);

/* Whether only perf would print such a title. */
bool perf_is_distinctive_title(const char *title);

/* Reads the current line if it is a heading. Where one is expected, any words are accepted. */
bool perf_read_heading(struct import *import, struct arena *arena, bool is_expected,
                       struct perf_heading *heading);
