/* One run of perf stat, while it is put together. */
#pragma once

#include "import/perf/parse/count.h"

/* How to get means from what perf stat -r printed. */
struct perf_repeats {
    double divisor;
    double spread_factor; /* NaN if the spreads are of no use */
    double coverage;      /* the share of the runs that the counts are from */
};

/* The types of core, as bits, under whose PMU a column stood. */
struct place_types {
    unsigned listed, counted;
};

struct perf_run {
    struct run_builder *draft;
    const struct perf_report *report;
    enum perf_place_kind kind;
    unsigned modes; /* as bits */
    bool has_spreads, has_cycles, has_instructions;
    struct name_index names; /* of the events that the file has */
    struct perf_repeats repeats;

    struct name_list pmus, type_names; /* by type of core */
    struct name_index renamed;         /* the names of events that were given their PMU */
    struct name_index types_of_event;  /* by usual name: the types that support it, as bits */
    struct place_types *types_of_place;
    size_t place_count;
};

/* Adds a line to the latest interval. */
bool perf_add_count(struct perf_run *builder, const struct perf_count *count);

/* The value of cpu-clock or task-clock; NaN for any other line. */
double perf_cpu_time_s(const struct perf_run *builder, const struct perf_count *count);

/* ---- perf_intervals.c ---- */

/* Adds all lines. Without -I they are one interval. */
bool perf_add_intervals(struct perf_run *builder, const struct perf_count *counts, size_t count);

/* ---- perf_repeats.c ---- */

struct perf_repeats perf_judge_repeats(const struct perf_run *builder,
                                       const struct perf_count *counts, size_t count);

/* ---- perf_types.c ---- */

/* Finds the types of core, and gives its PMU to each event of one type that lacks it. */
bool perf_find_types(struct perf_run *builder, struct perf_count *counts, size_t count);

/* -1 for an event that is not of one type. */
int perf_type_of(const struct perf_run *builder, const struct perf_name *name);

bool perf_is_hybrid(const struct perf_run *builder);

/* Whether the columns are the types, and whether each may have cores of several types. */
bool perf_is_by_type(const struct perf_run *builder);
bool perf_spans_types(const struct perf_run *builder);

/* Gathers what tells the type of a column, and settles it once all lines are there. */
void perf_note_type(struct perf_run *builder, const struct import_column *place, int type,
                    bool is_counted);
void perf_settle_types(struct perf_run *builder);

/* ---- perf_metrics.c ---- */

/* Whether an event counts nothing in the mode that it was given. */
bool perf_needs_kernel(const struct perf_name *name);

/* Makes a count known under the names that formulas use. */
bool perf_add_aliases(struct perf_run *builder, const struct perf_name *name,
                      const struct import_event *event, const struct import_column *place,
                      const struct import_sample *sample);

/* Those that perf printed beside a count. */
bool perf_add_imported_metrics(struct perf_run *builder, const struct perf_count *count,
                               const struct perf_name *name, const struct import_column *place);

/* Those of the whole run, once all counts are there. */
bool perf_add_metrics(struct perf_run *builder);
