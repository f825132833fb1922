/* The table is a trie on the bits of a name's hash, so it never rehashes and no slot moves. */
#include "percore/base/index.h"

#include <stdint.h>
#include <string.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

enum {
    BRANCH_BITS = 2,
};

struct index_node {
    struct index_node *children[1 << BRANCH_BITS];
    void *item;
    char name[];
};

static struct index_node *const *descend(struct index_node *const *link, const char *name)
{
    uint64_t hash = 0;

    for (const char *next = name; *next; next++)
        hash = (hash ^ (unsigned char)*next) * HASH_MULTIPLIER;
    for (; *link && strcmp((*link)->name, name) != 0; hash <<= BRANCH_BITS)
        link = &(*link)->children[hash >> (64 - BRANCH_BITS)];
    return link;
}

void **name_index_slot(struct arena *arena, struct name_index *index, const char *name)
{
    struct index_node **const link = (struct index_node **)descend(&index->root, name);

    if (!*link) {
        const size_t name_bytes = strlen(name) + 1;

        *link = arena_alloc(arena, 1, sizeof(**link) + name_bytes);
        memcpy((*link)->name, name, name_bytes);
    }
    return &(*link)->item;
}

void *name_index_find(const struct name_index *index, const char *name)
{
    const struct index_node *const node = *descend(&index->root, name);

    return node ? node->item : NULL;
}
