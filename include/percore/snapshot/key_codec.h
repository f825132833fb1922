/* Converts keys to bytes and back. Each is told as a change of the key before, at first `idle`. */
#pragma once

#include "percore/base/arena.h"
#include "percore/base/varint.h"
#include "percore/snapshot/key.h"

void key_encode(struct byte_buffer *buffer, const struct key *key, const struct key *before);

/*
 * Replaces the key before with the next one, whose names go into the arena. Returns the bytes that
 * they take. If the key is not valid, the cursor fails.
 */
size_t key_decode(struct arena *arena, struct byte_cursor *cursor, struct key *key);
