/* Holds the snapshots of one frame, which share a schema, and converts them to bytes and back. */
#pragma once

#include "percore/base/varint.h"
#include "percore/snapshot/snapshot.h"
#include "schema/schema_check.h"

enum {
    BATCH_READING_LIMIT = READING_LIMIT, /* snapshots times the readings of each */
};

/* Times are limited to a hundred years, so that their sums cannot overflow. */
#define BATCH_TIME_LIMIT_NS (UINT64_C(100) * 366 * 86400 * 1000000000)

/* A zeroed batch is empty. */
struct batch {
    const struct schema *schema;
    size_t count;
    uint64_t *times_ns;
    struct reading *readings; /* those of the first snapshot, then of the second, and so on */
    size_t time_capacity, reading_capacity;
};

/* The snapshot must be later than the last and, unless the batch is empty, of the same schema. */
void batch_append(struct batch *batch, const struct snapshot *snapshot);
void batch_copy_out(const struct batch *batch, size_t index, struct snapshot *snapshot);
void batch_free(struct batch *batch);

/* Returns the index of the first snapshot after a time, or the count if there is none. */
size_t batch_first_after(const struct batch *batch, uint64_t time_ns);

/* Appends the snapshots to the buffer. */
void batch_encode(const struct batch *batch, struct byte_buffer *buffer);

/* Replaces the batch's snapshots. If the bytes are not valid, the batch ends up empty. */
bool batch_decode(struct batch *batch, const struct schema *schema, const uint8_t *bytes,
                  size_t length);
