/* The frames of a recording. doc/recordings.md describes the format, which is a promise. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RECORDING_VERSION = 1,
    FILE_HEADER_BYTES = 20,
    FRAME_HEADER_BYTES = 48,
    SYNC_MARK_BYTES = 8,
    FRAME_LIMIT_BYTES = 64 << 20, /* as stored, and unpacked */
    DIGEST_LIMIT_BYTES = 512 << 10,
};

/* A reader passes over kinds that it does not know. */
enum frame_kind {
    FRAME_SCHEMA = 1,
    FRAME_SNAPSHOTS = 2,
    FRAME_END = 3,
    FRAME_DIGEST = 4,
};

struct frame {
    uint64_t offset; /* of its header; not stored */
    uint32_t recording_id;
    uint32_t kind;
    uint32_t stored_bytes;
    uint64_t schema_offset; /* of the first copy of its schema, which also names that schema */
    uint64_t first_ns, last_ns;
};

extern const uint8_t frame_sync_mark[SYNC_MARK_BYTES];

void file_header_pack(uint8_t bytes[FILE_HEADER_BYTES]);
/* False if the bytes are not a recording's. */
bool file_header_unpack(const uint8_t bytes[FILE_HEADER_BYTES], uint32_t *version);

void frame_pack(const struct frame *frame, uint8_t bytes[FRAME_HEADER_BYTES]);
/* False if the sync mark or the checksum is wrong. */
bool frame_unpack(const uint8_t bytes[FRAME_HEADER_BYTES], uint64_t offset, struct frame *frame);

uint64_t frame_end(const struct frame *frame);
