/* Arrays that grow as large as a file. In an arena, all their smaller copies would stay behind. */
#pragma once

#include <stdlib.h>

#include "percore/base/arena.h"

/* The capacity is implied: the count, rounded up to a power of two. */
static inline void *heap_make_room(void *items, size_t count, size_t item_bytes)
{
    if (count & (count - 1))
        return items;
    return must_have(reallocarray(items, count ? 2 * count : 1, item_bytes));
}

/* As ARENA_PUSH, but the array must be freed. */
#define HEAP_PUSH(items, count) \
    ((items) = heap_make_room((void *)(items), count, sizeof(*(items))), &(items)[(count)++])
