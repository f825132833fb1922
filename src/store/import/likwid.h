/* What likwid-perfctr's tables and timelines have in common. */
#pragma once

#include "draft.h"

#define LIKWID_RUNTIME "Runtime (RDTSC) [s]"
#define LIKWID_REGION_RUNTIME "RDTSC Runtime [s]"

/* Keeps the name of the CPU, if the line is the banner's. */
bool likwid_read_cpu_name(struct import *import, const char **name);

struct draft *likwid_new_draft(struct import *import, const char *label, const char *cpu_name);

/* A metric that the file gives, with the values of one line. NaN stands for none. */
bool likwid_add_metric(struct draft *draft, const char *name, struct place *const *places,
                       const struct figure *values, size_t count);
