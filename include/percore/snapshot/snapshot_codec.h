/* Converts a snapshot to bytes and back, as its gains since an earlier one of the same schema. */
#pragma once

#include "percore/base/varint.h"
#include "percore/snapshot/snapshot.h"

/* Appends the readings, but not the time. Fails if a count has gained 2^64 or more. */
bool snapshot_encode(struct byte_buffer *buffer, const struct snapshot *snapshot,
                     const struct snapshot *base);

/* Turns the base into the snapshot of a later time. Fails if the bytes are not valid. */
bool snapshot_decode(struct byte_cursor cursor, uint64_t time_ns, struct snapshot *snapshot);
