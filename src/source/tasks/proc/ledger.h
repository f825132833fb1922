/*
 * Places gains on CPUs. /proc tells only where a thread ran last, so it is credited there, as far
 * as that CPU was busy. The ledger sets those credits against each CPU's busy time. Only what the
 * machine as a whole leaves unexplained becomes `other`, so a thread that moves creates none.
 */
#pragma once

#include "gain.h"
#include "percore/snapshot/breakdown_sum.h"

struct ledger *ledger_new(struct arena *arena, const struct machine *machine);
void ledger_close(const struct ledger *ledger);

/* Reads the time that each CPU has spent since the last round. */
void ledger_begin_round(struct ledger *ledger);

/* Adds gains of this round to the sum. It uses them up. */
void ledger_place(struct ledger *ledger, struct gain *gains, size_t count, uint32_t owners,
                  struct breakdown_sum *sum);

/* Adds `idle` and `other`, unless `sum` is NULL because only some tasks were placed. */
void ledger_end_round(struct ledger *ledger, enum other_cause cause, struct breakdown_sum *sum);

/* Adds some of a gain's usage on one CPU. */
void gain_add_to_sum(const struct gain *gain, const struct usage *usage, uint32_t cpu,
                     struct breakdown_sum *sum);
