/* Both headers are zstd's skippable frames, so the zstd tool can test and unpack a recording. */
#include "frame.h"

#include <stddef.h>
#include <string.h>

#include "percore/base/number.h"

#define SHORTEST_SUM_NS (16 * NS_PER_S)

enum {
    SUM_GROWTH_BITS = 3,
    MAGIC_BYTES = 16,
    CHECKED_BYTES = FRAME_HEADER_BYTES - sizeof(uint32_t),
};

static const uint8_t magic[MAGIC_BYTES] = "\x50\x2a\x4d\x18\x0c\0\0\0percore";
const uint8_t frame_sync_mark[SYNC_MARK_BYTES] = {0x51, 0x2a, 0x4d, 0x18, 40};

/* Stores a little-endian number, and moves the cursor past it. */
static void put(uint8_t **cursor, uint64_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        *(*cursor)++ = (uint8_t)(value >> 8 * i);
}

static uint64_t take(const uint8_t **cursor, size_t bytes)
{
    uint64_t value = 0;

    for (size_t i = 0; i < bytes; i++)
        value |= (uint64_t) * (*cursor)++ << 8 * i;
    return value;
}

/* Computes the FNV-1a hash of a frame's header, up to the place of the hash itself. */
static uint32_t checksum(const uint8_t *bytes)
{
    uint32_t hash = 2166136261U;

    for (size_t i = 0; i < CHECKED_BYTES; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return hash;
}

void file_header_pack(uint8_t bytes[FILE_HEADER_BYTES])
{
    uint8_t *cursor = mempcpy(bytes, magic, sizeof(magic));

    put(&cursor, RECORDING_VERSION, sizeof(uint32_t));
}

bool file_header_unpack(const uint8_t bytes[FILE_HEADER_BYTES], uint32_t *version)
{
    const uint8_t *cursor = bytes + sizeof(magic);

    *version = (uint32_t)take(&cursor, sizeof(*version));
    return memcmp(bytes, magic, sizeof(magic)) == 0;
}

void frame_pack(const struct frame *frame, uint8_t bytes[FRAME_HEADER_BYTES])
{
    uint8_t *cursor = mempcpy(bytes, frame_sync_mark, SYNC_MARK_BYTES);

    put(&cursor, frame->recording_id, sizeof(uint32_t));
    put(&cursor, frame->kind, sizeof(uint32_t));
    put(&cursor, frame->schema_offset, sizeof(uint64_t));
    put(&cursor, frame->first_ns, sizeof(uint64_t));
    put(&cursor, frame->last_ns, sizeof(uint64_t));
    put(&cursor, frame->stored_bytes, sizeof(uint32_t));
    put(&cursor, checksum(bytes), sizeof(uint32_t));
}

bool frame_unpack(const uint8_t bytes[FRAME_HEADER_BYTES], uint64_t offset, struct frame *frame)
{
    const uint8_t *cursor = bytes + SYNC_MARK_BYTES;

    frame->offset = offset;
    frame->recording_id = (uint32_t)take(&cursor, sizeof(uint32_t));
    frame->kind = (uint32_t)take(&cursor, sizeof(uint32_t));
    frame->schema_offset = take(&cursor, sizeof(uint64_t));
    frame->first_ns = take(&cursor, sizeof(uint64_t));
    frame->last_ns = take(&cursor, sizeof(uint64_t));
    frame->stored_bytes = (uint32_t)take(&cursor, sizeof(uint32_t));
    return memcmp(bytes, frame_sync_mark, SYNC_MARK_BYTES) == 0 &&
           take(&cursor, sizeof(uint32_t)) == checksum(bytes);
}

bool frame_has_snapshots(const struct frame *frame)
{
    return frame->kind == FRAME_SNAPSHOTS || frame->kind == FRAME_GAINS;
}

uint64_t sum_due_ns(unsigned level, uint64_t from_ns)
{
    const uint64_t period_ns = SHORTEST_SUM_NS << (SUM_GROWTH_BITS * level);

    return (from_ns / period_ns + 1) * period_ns;
}

uint64_t frame_end(const struct frame *frame)
{
    return frame->offset + FRAME_HEADER_BYTES + frame->stored_bytes;
}
