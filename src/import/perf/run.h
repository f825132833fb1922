/* Holds the state of one run of perf stat, which the steps that build the run share. */
#pragma once

#include "import/perf/parse/text.h"

struct perf_run {
    struct run_builder *builder;
    const struct perf_report *report;
    struct perf_count *first, *end; /* of one cgroup, in order of time */
    enum perf_column_kind kind;
    bool has_cycles, has_instructions;
    struct name_index names; /* of the events that the file has */

    /* With -r, these turn what perf printed into means. */
    double divisor;
    double spread_factor; /* NaN if the spreads are of no use */
    double coverage;      /* the share of the runs that the counts are from */

    struct name_list pmus, type_names; /* by core type */
    struct name_index types_of_event;  /* by plain name: a mask of the types that support it */
    struct column_types *types_of_column;
    size_t column_count;
    bool is_hybrid;   /* The events name the PMUs of several core types. */
    bool is_by_type;  /* The CPU is hybrid and perf printed no columns, so each type gets one. */
    bool spans_types; /* The CPU is hybrid, and a column may hold cores of several types. */
};
