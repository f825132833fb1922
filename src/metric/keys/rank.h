/* Puts keys in the order of their columns. */
#pragma once

#include "percore/snapshot/key.h"

struct key_rank {
    size_t key;
    enum key_kind kind;
    bool has_value;
    double value;
    uint64_t amount; /* Of keys with the same value, the one with more of this comes first. */
};

/* In either direction, the keys without a value come last, and after them `other` and `idle`. */
void key_ranks_sort(struct key_rank *ranks, size_t count, bool ascending);
