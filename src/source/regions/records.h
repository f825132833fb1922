/* Reads the records that the marker library fills, checks them, and frees those that have ended. */
#pragma once

#include "counts.h"
#include "percore/source/regions/memory.h"

/* Set the first field, add the sets, and zero the rest. */
struct record_reader {
    struct region_memory *memory;
    struct event_set *sets[MARKER_SET_LIMIT];
    uint32_t set_count;

    uint64_t start_clock_ns;
    uint64_t *taken;      /* by record: its totals as they were last read */
    uint32_t taken_count; /* the records that `taken` has room for */
    uint32_t claim_count; /* the header's, at the last read */
};

typedef void record_visitor(const struct record_gain *gain, void *context);

/* Returns how many records have ever been in use at once. */
uint32_t record_reader_used(const struct record_reader *reader);
/* Returns how many records have been taken since the last read. */
uint32_t record_reader_claimed(const struct record_reader *reader);
/* Visits each record that has gained something. With `is_last`, all open calls are left open. */
void record_reader_read(struct record_reader *reader, uint32_t cpu_limit, bool is_last,
                        record_visitor *visit, void *context);
void record_reader_free(struct record_reader *reader);
