/* A hash table from names to pointers. */
#pragma once

#include "percore/base/arena.h"

/* A zeroed index is empty. Its memory comes from the arena that name_index_slot is given. */
struct name_index {
    struct index_node *root;
};

/* Returns the place of a name's item, which holds NULL for a new name. The name is copied. */
void **name_index_slot(struct arena *arena, struct name_index *index, const char *name);

/* Returns NULL if the name has no item. */
void *name_index_find(const struct name_index *index, const char *name);
