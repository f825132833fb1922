/* A set of keys, numbered in the order in which they came. It owns their names. */
#pragma once

#include "percore/base/arena.h"
#include "percore/snapshot/key.h"

#define NO_KEY SIZE_MAX

/* A zeroed table is empty. */
struct key_table {
    struct key *keys;
    size_t count;
    size_t name_bytes; /* including names that were replaced */
    struct arena arena;
    uint32_t *slots; /* a hash table of key numbers, counted from 1 */
    size_t slot_count;
};

/* Returns the number of a key, which is added if it is new. Its names replace the earlier ones. */
size_t key_table_put(struct key_table *table, const struct key *key);

/* Returns the number of the equal key, or NO_KEY. */
size_t key_table_find(const struct key_table *table, const struct key *key);

void key_table_free(struct key_table *table);

/* Overwrites a key, and copies only the names that it lacks. Returns the bytes that they take. */
size_t key_copy(struct arena *arena, struct key *copy, const struct key *original);
