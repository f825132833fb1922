/* Finds and unpacks the frames of a file, whatever lies between them. */
#pragma once

#include <zstd.h>

#include "batch.h"
#include "frame.h"
#include "schema_json.h"

enum {
    WARNING_LIMIT = 10,
};

/* Set the first three fields and zero the rest. */
struct frame_reader {
    const char *name;
    int fd;
    uint64_t size_bytes;

    bool has_id; /* the first whole frame tells which recording this is */
    uint32_t id;
    ZSTD_DCtx *decompressor;

    struct schema_cache cache;
    struct known_schema {
        uint64_t offset;
        const struct schema *schema; /* NULL if it is lost */
    } * schemas;
    size_t schema_count, lost_schema_count;
    struct error schema_fault; /* why the last was refused, if it was whole */

    uint64_t warned[WARNING_LIMIT]; /* offsets */
    size_t warning_count;
};

/* The first frame with a sound header that starts from `offset` and before `limit`. */
bool frame_find(struct frame_reader *reader, uint64_t offset, uint64_t limit, struct frame *frame);

/* Fails, with a warning, if the frame or its schema is damaged. */
bool frame_load(struct frame_reader *reader, const struct frame *frame, struct batch *batch);

/* The text of a digest, for free(); NULL, with a warning, if it is damaged. */
char *frame_load_digest(struct frame_reader *reader, const struct frame *frame);

/* Says once for each place that bytes are of no use. */
void frame_warn(struct frame_reader *reader, uint64_t offset, uint64_t end, const char *outcome);

void frame_reader_free(struct frame_reader *reader);
