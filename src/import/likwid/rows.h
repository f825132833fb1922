/* Adds the events and metrics of likwid-perfctr to a run. Its tables and timelines both use it. */
#pragma once

#include "import/builder/run_builder.h"

#define LIKWID_RUNTIME "Runtime (RDTSC) [s]"
#define LIKWID_REGION_RUNTIME "RDTSC Runtime [s]"

/* One event or metric, with a value for each column. */
struct likwid_row {
    struct run_builder *builder;
    const char *name;
    struct import_column **columns;
    const struct parsed_number *values;
    size_t count;
};

/* Reads cells as numbers, which last until the next line. */
const struct parsed_number *likwid_read_values(struct import *import, struct fields cells);

void likwid_add_event(const struct likwid_row *row, const char *counter);

/* Adds a metric as a formula if percore knows it. Else it imports the values, and their Total. */
void likwid_add_metric(const struct likwid_row *row);
