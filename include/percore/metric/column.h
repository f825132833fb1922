/* A column of a table stands for a set of CPUs, such as those of one socket, or for a key. */
#pragma once

#include "percore/snapshot/key.h"
#include "percore/snapshot/schema.h"

extern const char *const by_names[BY_COUNT];

struct column {
    const char *name;      /* "5", "socket0-core2", "cache0", "node0", "socket0", "P" or "all". */
    const char *core_type; /* On a hybrid, "P" or "E" if its CPUs are all of one type; else "". */
    struct cpu_list cpus;  /* For a key, those on which it was seen, which may be none. */
    /*
     * NULL for a set of CPUs. Else its kind is that of the table, KEY_OTHER or KEY_IDLE, and `name`
     * is like "worker-4713", "cc1", "/system.slice" or "other". Names may hold any bytes, but
     * no two of a table print alike, and none is that of a STAT: the later key gets "#2".
     */
    const struct key *key;
    /* For a key, on each of `cpus`: its CPU time in ns, or its number of interrupts. */
    const uint64_t *cpu_amounts;
};

/*
 * Groups CPUs into columns, in the order of their first CPUs, and returns how many there are. Sets
 * the column of each listed CPU in `column_of`. Both arrays need room for an item for each CPU.
 */
size_t columns_build(struct arena *arena, const struct schema *schema, const struct cpu_list *cpus,
                     enum by by, struct column *columns, size_t *column_of);

/* Whether a column is `other` or `idle`. */
bool column_is_remainder(const struct column *column);

/*
 * Returns the CPU to ask for a column's place in the topology, core type or cause of absence. For a
 * key that was seen on none, it is 0.
 */
uint32_t column_first_cpu(const struct column *column);
