/* The snapshots of one frame, which share a schema, and their form as bytes. */
#pragma once

#include "percore/snapshot/snapshot.h"

enum {
    BATCH_READING_LIMIT = 1 << 20, /* snapshots times the readings of each */
};

/* A hundred years, so that sums of times cannot overflow. */
#define BATCH_TIME_LIMIT_NS (UINT64_C(100) * 366 * 86400 * 1000000000)

/* Zeroed is empty. */
struct batch {
    const struct schema *schema;
    size_t count;
    uint64_t *times_ns;
    struct reading *readings; /* snapshot after snapshot */
    size_t time_capacity, reading_capacity;
};

/* The snapshot must be later than the last and, unless the batch is empty, of the same schema. */
void batch_append(struct batch *batch, const struct snapshot *snapshot);
void batch_copy_out(const struct batch *batch, size_t index, struct snapshot *snapshot);
void batch_free(struct batch *batch);

/* The index of the first snapshot after a time; or the count. */
size_t batch_first_after(const struct batch *batch, uint64_t time_ns);

size_t batch_most_bytes(const struct batch *batch);
/* Returns the number of bytes. */
size_t batch_encode(const struct batch *batch, uint8_t *bytes);

/* On failure the batch is empty. */
bool batch_decode(struct batch *batch, const struct schema *schema, const uint8_t *bytes,
                  size_t length);
