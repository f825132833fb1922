/* Parses the names in perf stat's output: those of its columns, events and units. */
#pragma once

#include "import/builder/run_builder.h"

/* What perf has aggregated its counts by. */
enum perf_column_kind {
    COLUMN_ALL,
    COLUMN_CPU,
    COLUMN_CORE,
    COLUMN_SOCKET,
    COLUMN_NODE,
    COLUMN_PART, /* a die, cluster or cache */
    COLUMN_THREAD,
    COLUMN_UNKNOWN,
};

/* Parses "CPU3", "S0-D0-C1", "bash-812" and so on. Sets the ids that the name has, unless NULL. */
enum perf_column_kind perf_parse_column(const char *name, struct import_column *ids);

/* Whether perf prints the number of CPUs after the name of such a column. */
bool perf_column_has_size(enum perf_column_kind kind);

/* What the name of an event tells. */
struct perf_name {
    char plain[64]; /* the usual name, without PMU and modifiers; "" if formulas must not use it */
    enum mode mode;
    char core_pmu[64]; /* the PMU, if that is of one core type, such as "cpu_atom"; else "" */
    bool is_clock;     /* The event measures time, whatever the mode. */
};

/* The PMUs of Intel's core types in the order of their columns, and the names of those columns. */
extern const char *const perf_intel_pmus[], *const perf_intel_types[];

struct perf_name perf_parse_name(const char *name);

/* These say whether a word is a common event, a unit of perf, or has the shape of any event. */
bool perf_is_well_known(const char *word);
bool perf_is_unit(const char *word);
bool perf_may_be_event(const char *word);
