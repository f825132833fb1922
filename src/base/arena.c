#include "percore/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* GCC announces the address sanitizer by a macro, and clang by a feature. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZES_ADDRESSES 1
#elif defined(__has_feature)
#define SANITIZES_ADDRESSES __has_feature(address_sanitizer)
#else
#define SANITIZES_ADDRESSES 0
#endif

enum {
    /* The sanitizer sees an overrun only if an allocation fills a block of its own exactly. */
    BLOCK_BYTES = SANITIZES_ADDRESSES ? 0 : 8192,
    ALIGNMENT_BYTES = SANITIZES_ADDRESSES ? 1 : alignof(max_align_t),
};

struct arena_block {
    struct arena_block *older;
    size_t free_bytes;
    alignas(max_align_t) unsigned char bytes[];
};

void *must_have(void *allocation)
{
    if (!allocation) {
        fputs("percore: out of memory\n", stderr);
        exit(STATUS_UNMEASURABLE);
    }
    return allocation;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_bytes)
{
    struct arena_block *block = arena->newest;
    size_t bytes;

    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
        return must_have(NULL);
    bytes = (bytes + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
    if (!block || block->free_bytes < bytes) {
        const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;

        block = must_have(malloc(sizeof(*block) + capacity));
        block->older = arena->newest;
        block->free_bytes = capacity;
        arena->newest = block;
    }
    block->free_bytes -= bytes;
    return memset(block->bytes + block->free_bytes, 0, bytes);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_bytes)
{
    void *copy = arena_alloc(arena, count, item_bytes);

    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    length = strnlen(text, length);
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1, 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char short_text[256];
    va_list arguments;

    va_start(arguments, format);
    const size_t bytes = (size_t)vsnprintf(short_text, sizeof(short_text), format, arguments) + 1;
    va_end(arguments);
    if (bytes <= sizeof(short_text))
        return arena_copy(arena, short_text, bytes, 1);

    char *text = arena_alloc(arena, bytes, 1);

    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

/* The capacity is not stored: it is the count, rounded up to a power of two. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t item_bytes)
{
    if (count & (count - 1))
        return items;

    void *grown = arena_alloc(arena, count ? 2 * count : 1, item_bytes);

    return count ? memcpy(grown, items, count * item_bytes) : grown;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;

        arena->newest = block->older;
        free(block);
    }
}
