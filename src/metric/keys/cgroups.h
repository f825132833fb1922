/* Finds the throttling and the pressure of a key, which are those of its cgroup. */
#pragma once

#include "fold.h"
#include "percore/base/index.h"

struct cgroup_value {
    enum absence absence;
    double count; /* raw, for the length of the table */
    double coverage;
};

/* Indexes the entries of a breakdown of cgroups by their paths. The breakdown may be NULL. */
struct name_index cgroups_index(struct arena *arena, const struct breakdown *cgroups);

struct cgroup_value cgroup_value_of(const struct name_index *cgroups, const struct folded_key *key,
                                    enum key_quantity quantity, uint64_t length_ns);
