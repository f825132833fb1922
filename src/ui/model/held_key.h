/* A key that is held by value, so that it outlasts the table in which it was found. */
#pragma once

#include <limits.h>

#include "percore/snapshot/key.h"

enum {
    HELD_NAME_BYTES = 256,
    HELD_FUNCTION_BYTES = 1040,
};

/* A zeroed one holds nothing. */
struct held_key {
    bool is_set;
    struct key numbers; /* Its texts are NULL, as they would not survive a copy. */
    char name[HELD_NAME_BYTES], command[HELD_NAME_BYTES], cgroup[PATH_MAX + 1];
    bool is_nameless;
    char function[HELD_FUNCTION_BYTES], detail[HELD_FUNCTION_BYTES], file[PATH_MAX + 1];
};

void held_key_set(struct held_key *held, const struct key *key);

/* The key's texts point into `held`. It must be no function. */
struct key held_key_get(const struct held_key *held);

/* Returns any kind of key, with texts of its own. */
const struct key *held_key_copy(struct arena *arena, const struct held_key *held);

/* Whether two keys have the same column in a table. A task that was only listed from /proc has no
 * serial, and is known by its ID. */
bool keys_share_column(const struct key *a, const struct key *b);
