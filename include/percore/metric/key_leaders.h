/* Finds who used each CPU most. It applies no formula, so it is quick enough for a timeline. */
#pragma once

#include "percore/metric/column.h"
#include "percore/snapshot/breakdown.h"

/* The amounts are CPU time in ns, or numbers of interrupts. */
struct key_leader {
    const struct key *key; /* NULL if no key that is known ran; never `other` or `idle` */
    uint64_t amount;
    uint64_t busy_amount; /* of all keys and `other` */
};

/*
 * Returns the leader of each column of a table by CPUs, among the keys of kind `by` that are in the
 * scope. For a window, take the breakdown from breakdown_of_window; the keys point to its names.
 */
struct key_leader *key_leaders_find(struct arena *arena, const struct breakdown *breakdown,
                                    enum scope scope, enum by by, const struct column *columns,
                                    size_t column_count);
