/* Sums the records of a power:pstate_sample trace up into intervals of equal length. */
#pragma once

#include "import/builder/run_builder.h"
#include "percore/source/pstate.h"

#define TRACE_FIELD_LIMIT 1e15

struct trace_entry {
    struct pstate_record record;
    struct import_column *cpu;
    size_t line_number;
};

/* Sorts the entries by time, and adds their intervals to the run. `base_khz` is 0 if unknown. */
void trace_add_intervals(struct run_builder *builder, struct trace_entry *entries, size_t count,
                         double base_khz);
