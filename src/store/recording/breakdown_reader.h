/* Gives the breakdowns of a recording. */
#pragma once

#include "frame_reader.h"
#include "percore/snapshot/breakdown.h"

/* The schema and the time are those of the file's last snapshot. Returns NULL if it has none. */
struct breakdown_store *breakdown_reader_new(struct frame_reader *frames,
                                             const struct schema *schema, uint64_t end_ns);

/* Takes what breakdown_reader_new returned. */
void breakdown_reader_free(struct breakdown_store *store);
