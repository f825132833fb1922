/*
 * Computes tables whose columns are keys. They are tables like any other, so the screen and all
 * formats show them. The first metric is "CPU time [s]", or for interrupts their number.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

enum {
    DEFAULT_TOP_KEYS = 20,
};

/* Only `by` is required. The keys that are left come first, then `other` and `idle`. */
struct key_table_request {
    enum by by;
    size_t top;       /* This many keys are kept, and the rest go into `other`; 0 keeps all. */
    const char *sort; /* the name of the row that orders the keys; NULL for the first metric */
    bool ascending;
    const struct cpuset *cpus; /* Only these of the measured CPUs count; NULL for all. */
    const struct key *within;  /* Only this process, command or cgroup counts; NULL for all. */
};

/* Whether a history has, or will have, the breakdowns for tables of this kind. */
bool table_keys_available(const struct history *history, enum by by);

/*
 * Builds a group's table by key. Its window is the nearest that the breakdowns allow. `group` is
 * bound in the schema at the window's end. Returns NULL if there is no breakdown there.
 */
struct table *table_keys_build(struct arena *arena, const struct history *history,
                               struct period window, const struct bound_group *group,
                               const struct key_table_request *request);

/* Returns the name of a key's column, such as "worker-4713". It may hold any bytes. */
const char *key_column_name(struct arena *arena, const struct key *key);
