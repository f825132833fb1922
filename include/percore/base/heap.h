/* Arrays that may grow as large as a file. An arena would keep all of their outgrown copies. */
#pragma once

#include <stdlib.h>

#include "percore/base/arena.h"

/* The capacity is not stored: it is the count, rounded up to a power of two. */
static inline void *heap_make_room(void *items, size_t count, size_t item_bytes)
{
    if (count & (count - 1))
        return items;
    return must_have(reallocarray(items, count ? 2 * count : 1, item_bytes));
}

/* Works like ARENA_PUSH, but the array must be passed to free(). */
#define HEAP_PUSH(items, count) \
    ((items) = heap_make_room((void *)(items), count, sizeof(*(items))), &(items)[(count)++])
