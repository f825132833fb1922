/* Memory that is freed all at once. If an allocation fails, percore exits with a message. */
#pragma once

#include "percore/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* A zeroed arena is empty and ready. */
struct arena {
    struct arena_block *newest;
};

/* Returns the result of an allocation, or exits if that is NULL. */
void *must_have(void *allocation) __attribute__((returns_nonnull));

/* The memory is zeroed. */
void *arena_alloc(struct arena *arena, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);

/* Serves ARENA_PUSH. Returns the array, which has moved if it had no room for another item. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define ARENA_COPY(arena, items, count) arena_copy(arena, items, count, sizeof(*(items)))

/* Appends an item and yields its address. Only this macro may have grown the array from NULL. */
#define ARENA_PUSH(arena, items, count)                                          \
    ((items) = arena_make_room(arena, (void *)(items), count, sizeof(*(items))), \
     &(items)[(count)++])
