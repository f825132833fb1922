/* The records of a trace of power:pstate_sample. */
#pragma once

#include "import/builder/run_builder.h"
#include "percore/source/pstate.h"

#define LARGEST_FIELD 1e15

struct entry {
    struct pstate_record record;
    struct import_column *place;
    size_t line_number;
};

struct trace {
    struct run_builder *draft;
    struct entry *entries;
    size_t count;
    double named_base_khz;   /* from the CPU's name; or 0 */
    double base_khz, weight; /* a weighted sum over the records */
    bool has_lost;
};

/* Gives the draft its intervals and metrics. There must be a record. */
bool trace_reduce(struct trace *trace);
