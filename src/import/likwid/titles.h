/* Reads the lines above likwid-perfctr's tables, which name the CPU, the group and the region. */
#pragma once

#include "import/builder/run_builder.h"

struct likwid_title {
    const char *region, *group;
    unsigned number; /* of the group, from 1; or 0 if unknown */
};

/* Each returns whether the current line is of its kind, and then stores what the line tells. */
bool likwid_read_cpu_name(struct import *import, const char **name);
bool likwid_read_title(struct import *import, struct likwid_title *title);
bool likwid_read_csv_title(struct import *import, struct fields cells, struct likwid_title *title);
