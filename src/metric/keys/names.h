/* Names the columns of keys. */
#pragma once

#include "percore/base/arena.h"
#include "percore/snapshot/key.h"

/* Returns a key's name without its id. It may be empty. */
const char *key_bare_name(const struct key *key);

const char *key_label(struct arena *arena, const struct key *key, bool with_id);

/*
 * Names some keys so that no two names print alike, and none of a real key looks like `other`,
 * `idle` or a STAT. Of those that would, all but the first get "#2" and so on, in the order in
 * which they started. Functions get their parameters and their file before that.
 */
const char **key_names_unique(struct arena *arena, const struct key *keys, size_t count,
                              bool with_ids);

/* Copies a key with its names. */
struct key key_kept(struct arena *arena, const struct key *key);
