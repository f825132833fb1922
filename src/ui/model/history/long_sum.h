/* Adds up the breakdowns of a long window in slices, so that keys need not wait. When the window
 * grows at its end, only the new part is added. It is a store too, which has the sums as if they
 * had been stored, so a window is taken from it in the usual way. */
#pragma once

#include "percore/snapshot/breakdown_sum.h"

struct partial_sum {
    struct breakdown_sum *sum; /* NULL until a breakdown has been added */
    uint64_t asked_ns;         /* the start of the window */
    uint64_t from_ns, reached_ns;
};

/* A zeroed one is empty. */
struct long_sum {
    struct breakdown_store store;
    struct breakdown_store *whole;
    struct partial_sum sums[BREAKDOWN_KIND_COUNT];
};

/* Works until the clock passes the deadline. Returns true if only the window's edges are left. */
bool long_sum_advance(struct long_sum *sum, struct breakdown_store *whole, enum breakdown_kind kind,
                      struct period window, uint64_t deadline_ns);
void long_sum_free(struct long_sum *sum);
