/* The headers of a recording and its frames. doc/recordings.md fixes the format for good. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RECORDING_VERSION = 1,
    FILE_HEADER_BYTES = 20,
    FRAME_HEADER_BYTES = 48,
    SYNC_MARK_BYTES = 8,
    FRAME_LIMIT_BYTES = 64 << 20, /* both compressed and uncompressed */
    DIGEST_LIMIT_BYTES = 512 << 10,
};

/* A reader skips the kinds that it does not know. */
enum frame_kind {
    FRAME_SCHEMA = 1,
    FRAME_SNAPSHOTS = 2,
    FRAME_END = 3,
    FRAME_DIGEST = 4,
};

struct frame {
    uint64_t offset; /* where its header is in the file; not stored */
    uint32_t recording_id;
    uint32_t kind;
    uint32_t stored_bytes;
    uint64_t schema_offset; /* where the first copy of its schema is; identifies that schema */
    uint64_t first_ns, last_ns;
};

extern const uint8_t frame_sync_mark[SYNC_MARK_BYTES];

void file_header_pack(uint8_t bytes[FILE_HEADER_BYTES]);
/* Returns false if the bytes do not start a recording. */
bool file_header_unpack(const uint8_t bytes[FILE_HEADER_BYTES], uint32_t *version);

void frame_pack(const struct frame *frame, uint8_t bytes[FRAME_HEADER_BYTES]);
/* Returns false if the sync mark or the checksum is wrong. */
bool frame_unpack(const uint8_t bytes[FRAME_HEADER_BYTES], uint64_t offset, struct frame *frame);

/* Returns the offset of the byte that follows the frame. */
uint64_t frame_end(const struct frame *frame);
