/* The headers of a recording and its frames. doc/recordings.md fixes the format for good. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RECORDING_VERSION = 4,
    FIRST_VERSION_WITH_RUNS = 4, /* Each version only adds kinds of frame, breakdown or key. */
    FILE_HEADER_BYTES = 20,
    FRAME_HEADER_BYTES = 48,
    SYNC_MARK_BYTES = 8,
    FRAME_LIMIT_BYTES = 64 << 20, /* both compressed and uncompressed */
    DIGEST_LIMIT_BYTES = 512 << 10,
    DICTIONARY_COPIES = 2,
    MOST_PARTS = 64, /* the breakdowns in one frame */
    SUM_LEVEL_COUNT = 6,
};

/* A reader skips the kinds that it does not know. */
enum frame_kind {
    FRAME_SCHEMA = 1,
    FRAME_SNAPSHOTS = 2,
    FRAME_END = 3,
    FRAME_DIGEST = 4,
    FRAME_GAINS = 5, /* one snapshot, as its gains since the last frame of FRAME_SNAPSHOTS */
    FRAME_DICTIONARY = 6,
    FRAME_BREAKDOWNS = 7,
    FRAME_FIRST_SUM = 16, /* This plus an enum breakdown_kind is a sum of such breakdowns. */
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

bool frame_has_snapshots(const struct frame *frame);

/* A sum of a level ends with the first breakdown that reaches this time, given the sum's start. */
uint64_t sum_due_ns(unsigned level, uint64_t from_ns);

/* Returns the offset of the byte that follows the frame. */
uint64_t frame_end(const struct frame *frame);
