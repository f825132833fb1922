/* What likwid-perfctr's tables and timelines have in common. */
#pragma once

#include "import/builder/run_builder.h"

#define LIKWID_RUNTIME "Runtime (RDTSC) [s]"
#define LIKWID_REGION_RUNTIME "RDTSC Runtime [s]"

/* What stands above the tables of a group. */
struct likwid_title {
    const char *region, *group;
    unsigned number; /* of the group, from 1; or 0 */
};

/* These say whether the line is a title, and change only what it tells. */
bool likwid_read_title(struct import *import, struct likwid_title *title);
bool likwid_read_csv_title(struct import *import, struct fields cells, struct likwid_title *title);

/* Keeps the name of the CPU, if the line is the banner's. */
bool likwid_read_cpu_name(struct import *import, const char **name);

struct run_builder *likwid_new_draft(struct import *import, const char *label,
                                     const char *cpu_name);

/* Temperatures and voltages do not add up. */
void likwid_describe_event(struct import_event *event);

/* A metric that the file gives, with the values of one line. NaN stands for none. */
bool likwid_add_metric(struct run_builder *draft, const char *name,
                       struct import_column *const *places, const struct parsed_number *values,
                       size_t count);
