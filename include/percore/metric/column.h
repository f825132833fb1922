/* A column of a table stands for a set of CPUs, such as those of one socket. See table.h. */
#pragma once

#include "percore/snapshot/schema.h"

extern const char *const by_names[BY_COUNT];

struct column {
    const char *name;      /* "5", "socket0-core2", "cache0", "node0", "socket0", "P" or "all". */
    const char *core_type; /* On a hybrid, "P" or "E" if its CPUs are all of one type; else "". */
    struct cpu_list cpus;
};

/*
 * Groups CPUs into columns, in the order of their first CPUs, and returns how many there are. Sets
 * the column of each listed CPU in `column_of`. Both arrays need room for an item for each CPU.
 */
size_t columns_build(struct arena *arena, const struct schema *schema, const struct cpu_list *cpus,
                     enum by by, struct column *columns, size_t *column_of);

/* Returns the CPU to ask for a column's place in the topology, core type or cause of absence. */
uint32_t column_first_cpu(const struct column *column);
