/*
 * Chooses the keys that have series in a long export. The top keys of each interval would make new
 * series without end, so a key keeps its place until a much larger one needs it, which may happen
 * only so often.
 */
#pragma once

#include "percore/metric/table.h"

struct exported_keys *exported_keys_new(size_t limit);
void exported_keys_free(struct exported_keys *exported);

/* Admits keys from a table of the latest interval, which has all keys, the largest first. */
void exported_keys_update(struct exported_keys *exported, const struct table *table);

/* Returns the admitted keys, never NULL. They last until the next update. */
const struct key *exported_keys_list(const struct exported_keys *exported, size_t *count);
