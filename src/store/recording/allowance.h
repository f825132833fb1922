/* The bytes that breakdowns may take in a recording before they lose detail. A burst may borrow. */
#pragma once

#include "percore/snapshot/breakdown.h"

#define LONGEST_JOIN_NS (16 * NS_PER_S)

/* A zeroed allowance is unspent. */
struct allowance {
    double debt_bytes, most_debt_bytes; /* what was spent in advance, and what may be */
    bool is_idle;                       /* The tasks were nearly idle in their last interval. */
};

/* Takes each interval of tasks in turn. */
void allowance_earn(struct allowance *allowance, const struct breakdown *tasks, size_t cpu_count);
void allowance_spend(struct allowance *allowance, size_t bytes);
size_t allowance_free_bytes(const struct allowance *allowance);

/* An interval is joined with its neighbours up to a multiple of the result, unless that is 0. */
uint64_t allowance_join_ns(const struct allowance *allowance, const struct breakdown *interval);
