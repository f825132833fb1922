/*
 * Turns the samples of one event on one CPU into counts. The samples only say how a count divides
 * among functions. The count itself is what was counted, so the functions add up to the CPU's
 * figure, however the kernel has multiplexed the two. What no sample stands for goes to `other`.
 */
#pragma once

#include "percore/snapshot/breakdown.h"

/* A zeroed one has seen no sample. */
struct sample_ledger {
    uint64_t sampled, largest_period; /* of this interval's samples */
    uint64_t pending; /* what the sampled event has counted, and a later sample may stand for */
};

/* What the sampled event has counted itself since it was last read. */
struct own_count {
    uint64_t gain;
    double late_share; /* the part of that time which lies after the interval's end */
};

struct sample_weights {
    uint32_t cpu, counter;
    double factor; /* from the periods of samples to counts */
    uint64_t unsampled;
    enum other_cause cause; /* of `unsampled` */
    uint32_t estimates;
};

void ledger_add_sample(struct sample_ledger *ledger, uint64_t period);

/* Starts the first interval. Returns what the event had counted before, with samples or without. */
uint64_t ledger_start(struct sample_ledger *ledger, struct own_count own);

/* Ends an interval of the clock, whose samples need no factor. It ran for at most `length_ns`. */
struct sample_weights ledger_end_time(struct sample_ledger *ledger, struct own_count own,
                                      uint64_t length_ns, bool is_final);

/* Ends an interval of any other event, of which counting has seen `counted`. */
struct sample_weights ledger_end_counts(struct sample_ledger *ledger, struct own_count own,
                                        uint64_t counted);
