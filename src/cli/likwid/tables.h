/* Prints a banner, tables and a timeline as likwid-perfctr does. */
#pragma once

#include <stdio.h>

#include "totals.h"

struct likwid_output {
    FILE *stream;
    const char *cpu_name, *cpu_type;
    double clock_hz; /* NaN if it is not known */
    bool csv;
    bool stats; /* print the STAT tables even for one CPU */
};

void likwid_write_rule(FILE *stream);
/* Writes the banner up to the CPU's clock, without the closing rule. */
void likwid_write_banner(const struct likwid_output *output);
void likwid_write_tables(const struct likwid_output *output, const struct likwid_totals *totals);

/* Writes the timeline's headers. With `to_file`, they have the same separator as the values. */
void likwid_write_timeline_head(const struct likwid_output *output,
                                const struct likwid_totals *all_totals, size_t count, bool to_file);
/* Writes one line of the timeline: the group's metrics or, if it has none, its events. */
void likwid_write_interval(FILE *stream, bool csv, const struct likwid_totals *totals,
                           double end_s);
