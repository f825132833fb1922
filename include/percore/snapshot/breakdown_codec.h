/* Converts a breakdown's items to bytes and back, for the live log and for recordings. */
#pragma once

#include "percore/base/varint.h"
#include "percore/snapshot/breakdown.h"
#include "percore/snapshot/key_table.h"

/* Appends the items, but not the kind or the times. Keys of the dictionary become numbers. */
void breakdown_encode(struct byte_buffer *buffer, const struct breakdown *breakdown,
                      const struct key_table *dictionary);

/*
 * Gives a breakdown, whose kind is set, the items that are all of the cursor's bytes. They lie in
 * the arena, with CPUs and counters in order. Fails if they are not valid or exceed the limit.
 */
bool breakdown_decode(struct arena *arena, struct byte_cursor cursor,
                      const struct key_table *dictionary, size_t limit_bytes,
                      struct breakdown *breakdown);
