/* Finds things by name, quickly however many there are. */
#pragma once

#include "percore/base/arena.h"

/* Zeroed is empty. It lives in the arena that it is used with. */
struct name_index {
    struct index_node *root;
};

/* Where a name's item is kept; it holds NULL if the name is new. The name is copied. */
void **name_index_slot(struct arena *arena, struct name_index *index, const char *name);

/* NULL if the name has no item. */
void *name_index_find(const struct name_index *index, const char *name);
