/* Names the key of a column, and finds it again in another table. */
#pragma once

#include "percore/base/arena.h"
#include "percore/snapshot/key.h"

/* Returns a name such as "worker-4713". It may hold any bytes. A column may add "#2" to it. */
const char *key_column_name(struct arena *arena, const struct key *key);

/* Whether two keys of columns are the same, even if a task has a new name or cgroup. */
bool key_column_equal(const struct key *a, const struct key *b);
uint32_t key_column_hash(const struct key *key);

/* Names the columns of some keys as a table would, so that no two print alike. */
const char **key_column_names(struct arena *arena, const struct key *keys, size_t count);

/* Works like key_column_name, but tells all functions apart. It is not meant for people. */
const char *key_column_identity(struct arena *arena, const struct key *key);
