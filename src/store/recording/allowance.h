/* Bounds the bytes that one kind of breakdown takes in a recording, but lets a burst through. */
#pragma once

#include "percore/snapshot/breakdown.h"

/* A zeroed allowance is unspent. */
struct allowance {
    double debt_bytes, most_debt_bytes; /* what was spent in advance, and what may be */
    double earned_bytes;                /* by the last breakdown */
    bool is_idle;                       /* CPU time earned the smaller part of that. */
};

/* Adds what a breakdown earns, and returns the bytes that it may take. */
size_t allowance_earn(struct allowance *allowance, const struct breakdown *breakdown,
                      size_t cpu_count);
void allowance_spend(struct allowance *allowance, size_t bytes);

bool allowance_is_short_while_idle(const struct allowance *allowance);
