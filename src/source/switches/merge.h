/* Reads the records of all rings in the order of time. */
#pragma once

#include "rings.h"

struct merge {
    struct rings *rings;
    uint64_t until_ns;
    uint32_t *heap; /* the CPUs that have records until then, with the oldest first */
    size_t heap_count;
    uint64_t *wrapped;          /* a copy of a record that wraps around its ring's end */
    struct perf_values *values; /* of the record that was taken last */
};

void merge_init(struct merge *merge, struct rings *rings);
void merge_free(const struct merge *merge);

/* Begins to read the records that were written until a time, which must have passed. */
void merge_begin(struct merge *merge, uint64_t until_ns);

/* Takes the oldest record, which lasts until the next call. Returns false after the last. */
bool merge_next(struct merge *merge, uint32_t *cpu, struct record *record);

/* Decodes a CPU's oldest record, but leaves it there. Returns false if there is none. */
bool merge_peek(struct merge *merge, uint32_t cpu, struct record *record);
