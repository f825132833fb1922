/*
 * To encode a breakdown, its entries are taken as rows, and its counters as columns. A column is
 * often proportional to an earlier one, as cycles are to time. Then only its distance from that
 * guess is stored.
 */
#pragma once

#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/number_coder.h"

enum {
    RATIO_BITS = 16, /* after the binary point */
    RATIO_OF_ONE = 1 << RATIO_BITS,
};

enum guess {
    GUESS_NOTHING,
    GUESS_FROM_ABOVE,
    GUESS_FROM_COLUMN,
};

struct column {
    uint32_t counter;
    uint64_t guess; /* an enum guess; from GUESS_FROM_COLUMN on, it goes further left */
    uint64_t ratio;
    bool is_present;       /* in the last row */
    struct key_count last; /* The count is that of this row, and 0 if it has none. */
    struct flag_model presence, is_plain, covers_as_before;
    uint64_t sample_weight;
    struct number_model counts, covered, samples;
};

struct columns {
    struct column *at; /* in the order of `counter` */
    size_t count;
};

static inline uint64_t scaled(uint64_t count, uint64_t ratio)
{
    return (uint64_t)((uint128)count * ratio >> RATIO_BITS);
}

/* Chooses the columns of `idle`, or else of all other keys. The caller frees `at`. */
struct columns columns_plan(const struct breakdown *breakdown, bool of_idle);
