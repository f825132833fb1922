/* Finds the throttling and the pressure of a key, which are those of its cgroup. */
#pragma once

#include "fold.h"
#include "percore/base/index.h"

struct cgroup_value {
    enum absence absence;
    double count; /* raw, for the length of the table */
    double coverage;
};

struct cgroup_counts {
    struct name_index entries; /* by path */
    uint64_t watched_ns;
};

/* Copies a breakdown of cgroups, which may be NULL. */
struct cgroup_counts cgroup_counts_of(struct arena *arena, const struct breakdown *cgroups);

struct cgroup_value cgroup_value_of(const struct cgroup_counts *cgroups,
                                    const struct folded_key *key, enum key_quantity quantity,
                                    uint64_t length_ns);
