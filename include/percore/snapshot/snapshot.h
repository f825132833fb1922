/* The totals of every channel at one moment. All of them only grow, the times modulo 2^64. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "percore/snapshot/schema.h"

/* Four months of a package's energy would fill 64 bits. */
typedef unsigned __int128 uint128;

struct reading {
    uint128 count;       /* scaled for multiplexing at each read */
    uint64_t enabled_ns; /* it should have counted for this long */
    uint64_t running_ns; /* it did count */
    uint64_t counted_ns; /* enabled, in the reads that ran; `count` stands for this time */
    uint64_t watched_ns; /* wall time for which it was being measured */
};

/* A zeroed snapshot is empty and ready to be filled. */
struct snapshot {
    const struct schema *schema;
    uint64_t time_ns;         /* since the start of the run */
    struct reading *readings; /* schema->reading_count of them */
    size_t capacity;
};

/* Gives the snapshot a schema. Readings that it had are kept, and new ones are zero. */
void snapshot_set_schema(struct snapshot *snapshot, const struct schema *schema);
void snapshot_copy(struct snapshot *copy, const struct snapshot *original);
void snapshot_swap(struct snapshot *a, struct snapshot *b);
void snapshot_free(struct snapshot *snapshot);

/* What a reading gained. One that `from` does not have yet started at zero. */
struct reading snapshot_difference(const struct snapshot *from, const struct snapshot *to,
                                   uint32_t reading);

/* Adds one read of a counter, scaled up to the time that it was enabled. */
void reading_add(struct reading *total, uint64_t count, uint64_t enabled_ns, uint64_t running_ns);

void reading_accumulate(struct reading *total, const struct reading *gain);
