/* Finds and decompresses the frames of a recording, and skips damaged bytes between them. */
#pragma once

#include <zstd.h>

#include "batch.h"
#include "frame.h"
#include "schema/schema_json.h"

enum {
    WARNING_LIMIT = 10,
};

/* Set the first four fields and zero the rest. */
struct frame_reader {
    const char *name;
    int fd;
    uint64_t size_bytes;
    uint64_t start_offset; /* of the recording in the file; all other offsets count from it */

    bool has_id; /* the first intact frame sets the id that all others must have */
    uint32_t id;
    ZSTD_DCtx *decompressor;

    struct schema_cache cache;
    struct known_schema {
        uint64_t offset;
        const struct schema *schema; /* NULL if it is lost */
    } * schemas;
    size_t schema_count, lost_schema_count;
    struct error schema_fault; /* why an undamaged schema was last refused */

    struct batch base; /* what frames of gains last needed; empty if it is damaged */
    uint64_t base_offset;

    uint64_t warned[WARNING_LIMIT]; /* the offsets of the damage that has been reported */
    size_t warning_count;
};

/* Finds the first valid frame header that starts at or after `offset` and before `limit`. */
bool frame_find(struct frame_reader *reader, uint64_t offset, uint64_t limit, struct frame *frame);

/* Finds the next frame, and warns about any damaged bytes before it. */
bool frame_next(struct frame_reader *reader, uint64_t offset, struct frame *frame);

/* Finds the last frame of snapshots that starts by a time, from offset `low` to before `limit`. */
bool frame_bisect(struct frame_reader *reader, uint64_t time_ns, uint64_t low, uint64_t limit,
                  struct frame *found);

/* Decompresses a frame; the caller frees the result. Returns NULL if it is damaged or too large. */
void *frame_unpack_content(struct frame_reader *reader, const struct frame *frame,
                           size_t limit_bytes, size_t *length);

/* Returns the schema whose first copy is at an offset, or NULL if it is lost. */
const struct schema *frame_find_schema(struct frame_reader *reader, uint64_t offset);

/* Loads a frame's snapshots. Warns and fails if the frame or its schema is damaged. */
bool frame_load(struct frame_reader *reader, const struct frame *frame, struct batch *batch);

/* Returns a digest's text, which the caller frees. Warns and returns NULL if it is damaged. */
char *frame_load_digest(struct frame_reader *reader, const struct frame *frame);

/* Warns that a range of bytes is damaged, but only once for each offset. */
void frame_warn(struct frame_reader *reader, uint64_t offset, uint64_t end, const char *outcome);

void frame_reader_free(struct frame_reader *reader);
