#include "rank.h"

#include <stdlib.h>

static int class_of(const struct key_rank *rank)
{
    if (rank->kind == KEY_OTHER || rank->kind == KEY_IDLE)
        return rank->kind == KEY_OTHER ? 2 : 3;
    return !rank->has_value;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct key_rank *const a = left, *const b = right;

    if (class_of(a) != class_of(b))
        return class_of(a) - class_of(b);
    if (a->has_value && a->value != b->value)
        return a->value > b->value ? -1 : 1;
    if (a->amount != b->amount)
        return a->amount > b->amount ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

void key_ranks_sort(struct key_rank *ranks, size_t count, bool ascending)
{
    for (size_t i = 0; i < count && ascending; i++)
        ranks[i].value = -ranks[i].value;
    qsort(ranks, count, sizeof(*ranks), compare_ranks);
}
