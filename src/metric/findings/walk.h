/*
 * Goes through a history step by step, and checks the rules. Steps end at the snapshots that read
 * the evidence, so walks that start at different times meet the same steps.
 */
#pragma once

#include "percore/snapshot/history.h"
#include "result.h"

struct step_walk {
    const struct history *history;
    struct snapshot reached, ahead;
    uint64_t left_ns; /* The time that the last move started from. */
};

/* Starts at the first snapshot at or after a time. */
struct step_walk walk_begin(const struct history *history, uint64_t start_ns);
void walk_end(struct step_walk *walk);

/* Appends the results of the next step, or of a whole digest. False if none ends by `until_ns`. */
bool walk_step(struct step_walk *walk, uint64_t until_ns, struct rule_results *results);

/*
 * Appends every step up to a snapshot, and cuts the last step short if need be. Returns the time up
 * to which the rules were fully checked.
 */
uint64_t walk_finish(struct step_walk *walk, uint64_t until_ns, struct rule_results *results);
