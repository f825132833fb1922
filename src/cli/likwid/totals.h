/* Adds up counts as LIKWID does: a group has one run time, and formulas apply to single CPUs. */
#pragma once

#include "percore/snapshot/snapshot.h"

/* The total of one event on one CPU. */
struct likwid_count {
    double sum; /* for a level, its integral over seconds */
    double counted_s, missed_s;
    bool level;
    bool shared; /* another CPU of its domain has the count */
};

/* The calls of a marked region on one CPU. */
struct likwid_call_totals {
    double seconds;
    uint64_t count;
};

/* What a group counted in all its turns, or in one region. */
struct likwid_totals {
    const struct bound_group *group;
    size_t number; /* the group's number in the output, from 1 */
    const struct machine *machine;
    struct cpu_list cpus;
    double seconds;
    double coverage;                        /* the lowest of any count */
    struct likwid_count *counts;            /* by event, then by CPU */
    const char *region;                     /* or NULL */
    const struct likwid_call_totals *calls; /* of the region, by CPU */
    size_t measured_count; /* the CPUs of the run, of which a region may have fewer */
};

struct likwid_totals likwid_totals_new(struct arena *arena, const struct schema *schema,
                                       const struct bound_group *group, size_t number);
void likwid_totals_add(struct likwid_totals *totals, const struct snapshot *from,
                       const struct snapshot *to);

double likwid_seconds(const struct likwid_totals *totals, size_t column);
/* These return NaN for no value. A domain's count is on its first CPU, and is 0 on the others. */
double likwid_event(const struct likwid_totals *totals, size_t event, size_t column);
double likwid_metric(const struct likwid_totals *totals, size_t metric, size_t column);
