/* Suspects are all keys that had a part in an effect in one step. The culprits are chosen here. */
#pragma once

#include "culprits.h"

/* Set the arena, and zero the rest. */
struct suspects {
    struct arena *arena;
    struct culprit *items;
    size_t count;
    double total_ns; /* It includes what has no name. */
};

/* `values` are the figures that a sentence gives for this key, or NULL. */
void suspects_add(struct suspects *suspects, const struct key *key, double weight_ns,
                  const double values[CULPRIT_VALUE_COUNT]);

/* Returns them all as the culprits of a step. */
struct culprits *suspects_select_all(struct suspects *suspects, uint64_t step_ns);

/*
 * Returns those that are no bystanders, each as the narrowest of thread, process and command that
 * does it justice. Returns NULL unless they explain half of the effect, and of the suspects' total.
 */
struct culprits *suspects_select(struct suspects *suspects, double effect_ns, uint64_t step_ns);
