/* Results as likwid-perfctr prints them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "percore/snapshot/snapshot.h"

/* One event on one CPU. A level is summed over time. */
struct likwid_count {
    double sum;
    double counted_s, missed_s;
    bool level;
    bool shared; /* it stands in another CPU of its domain */
};

/* What a group counted in all its turns. */
struct likwid_totals {
    const struct bound_group *group;
    size_t number; /* from 1 */
    const struct machine *machine;
    struct cpu_list cpus;
    double seconds;
    double coverage;             /* the lowest of any count */
    struct likwid_count *counts; /* by event, then by CPU */
};

struct likwid_output {
    FILE *stream;
    const char *cpu_name, *cpu_type;
    double clock_hz; /* NaN if it is not known */
    bool csv;
    bool stats; /* even for one CPU */
};

struct likwid_totals likwid_totals_new(struct arena *arena, const struct schema *schema,
                                       const struct bound_group *group, size_t number);
void likwid_totals_add(struct likwid_totals *totals, const struct snapshot *from,
                       const struct snapshot *to);

/* These are NaN where there is no value. A domain's count is 0 on all its CPUs but the first. */
double likwid_event(const struct likwid_totals *totals, size_t event, size_t column);
double likwid_metric(const struct likwid_totals *totals, size_t metric, size_t column);

void likwid_write_rule(FILE *stream);
/* Up to the CPU's clock, without the closing rule. */
void likwid_write_banner(const struct likwid_output *output);
void likwid_write_tables(const struct likwid_output *output, const struct likwid_totals *totals);

/* The timeline. `to_file` joins the headers as the values are. */
void likwid_write_timeline_head(const struct likwid_output *output,
                                const struct likwid_totals *all_totals, size_t count, bool to_file);
void likwid_write_interval(FILE *stream, bool csv, const struct likwid_totals *totals,
                           double end_s);
