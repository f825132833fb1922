/* Turns the breakdowns of a history into frames: single intervals, their sums, and dictionaries. */
#pragma once

#include "frame.h"
#include "percore/base/varint.h"
#include "percore/snapshot/breakdown.h"

struct frame_sink {
    void *context;
    void (*write)(void *context, struct frame frame, const void *content, size_t length);
    const uint64_t *offset; /* where the next frame will be */
};

struct breakdown_writer *breakdown_writer_new(struct frame_sink sink);
void breakdown_writer_free(struct breakdown_writer *writer);

/* Writes the breakdowns that end by a time and have not been written. */
void breakdown_writer_follow(struct breakdown_writer *writer, struct breakdown_store *store,
                             const struct schema *schema, uint64_t until_ns);

/* Writes the intervals that were held back to be joined with the next. */
void breakdown_writer_finish(struct breakdown_writer *writer);
