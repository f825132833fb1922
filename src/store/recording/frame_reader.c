#include "frame_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/file.h"
#include "percore/base/libraries/zstd.h"
#include "percore/base/note.h"
#include "percore/base/number.h"
#include "percore/snapshot/snapshot_codec.h"

enum {
    SCAN_BYTES = 16 << 10,
    /* Each lost schema costs a search through the file, so their number is limited. */
    LOST_SCHEMA_LIMIT = 16,
    /* In zstd's own frame header, this flag says that the content has a checksum. */
    DESCRIPTOR_OFFSET = 4,
    CHECKSUM_FLAG = 0x04,
};

void frame_warn(struct frame_reader *reader, uint64_t offset, uint64_t end, const char *outcome)
{
    for (size_t i = 0; i < reader->warning_count; i++)
        if (reader->warned[i] == offset)
            return;
    if (reader->warning_count == WARNING_LIMIT)
        return;
    reader->warned[reader->warning_count++] = offset;
    note("%s: bytes %" PRIu64 " to %" PRIu64 " are damaged; %s%s", reader->name,
         reader->start_offset + offset, reader->start_offset + end - 1, outcome,
         reader->warning_count == WARNING_LIMIT ? "; further damage goes unsaid" : "");
}

static bool accept_header(struct frame_reader *reader, const uint8_t *bytes, uint64_t offset,
                          struct frame *frame)
{
    if (!frame_unpack(bytes, offset, frame) || frame->stored_bytes > FRAME_LIMIT_BYTES ||
        frame_end(frame) > reader->size_bytes)
        return false;
    if (!reader->has_id)
        reader->id = frame->recording_id;
    reader->has_id = true;
    return frame->recording_id == reader->id;
}

bool frame_find(struct frame_reader *reader, uint64_t offset, uint64_t limit, struct frame *frame)
{
    uint8_t bytes[SCAN_BYTES];

    /* Usually a frame starts right at the offset, so the first read takes only one header. */
    for (size_t wanted = FRAME_HEADER_BYTES; offset < MIN(limit, reader->size_bytes) &&
                                             reader->size_bytes - offset >= FRAME_HEADER_BYTES;
         wanted = SCAN_BYTES) {
        const size_t length = MIN(wanted, reader->size_bytes - offset);
        const size_t starts = MIN(length - FRAME_HEADER_BYTES + 1, limit - offset);

        /* A read error, as from a bad sector, is treated like any other damage. */
        const bool readable =
            file_read_at(reader->fd, bytes, length, reader->start_offset + offset);

        for (const uint8_t *mark = bytes;
             readable && (mark = memmem(mark, (size_t)(bytes - mark) + starts - 1 + SYNC_MARK_BYTES,
                                        frame_sync_mark, SYNC_MARK_BYTES));
             mark++)
            if (accept_header(reader, mark, offset + (uint64_t)(mark - bytes), frame))
                return true;
        offset += starts;
    }
    return false;
}

bool frame_next(struct frame_reader *reader, uint64_t offset, struct frame *frame)
{
    if (!frame_find(reader, offset, UINT64_MAX, frame))
        return false;
    if (frame->offset > offset)
        frame_warn(reader, offset, frame->offset, "what they held is lost");
    return true;
}

static bool find_snapshots(struct frame_reader *reader, uint64_t offset, uint64_t limit,
                           struct frame *frame)
{
    for (; frame_find(reader, offset, limit, frame); offset = frame_end(frame))
        if (frame_has_snapshots(frame))
            return true;
    return false;
}

bool frame_bisect(struct frame_reader *reader, uint64_t time_ns, uint64_t low, uint64_t limit,
                  struct frame *found)
{
    bool any = false;

    while (low < limit) {
        const uint64_t middle = low + (limit - low) / 2;
        struct frame frame;

        if (find_snapshots(reader, middle, limit, &frame) && frame.first_ns <= time_ns) {
            *found = frame;
            any = true;
            low = frame.offset + 1;
        } else {
            limit = middle;
        }
    }
    return any;
}

void *frame_unpack_content(struct frame_reader *reader, const struct frame *frame,
                           size_t limit_bytes, size_t *length)
{
    uint8_t *const stored = must_have(malloc(frame->stored_bytes + 1));
    void *content = NULL;

    if (!reader->decompressor)
        reader->decompressor = must_have(libzstd()->ZSTD_createDCtx());
    if (file_read_at(reader->fd, stored, frame->stored_bytes,
                     reader->start_offset + frame->offset + FRAME_HEADER_BYTES) &&
        frame->stored_bytes > DESCRIPTOR_OFFSET && stored[DESCRIPTOR_OFFSET] & CHECKSUM_FLAG &&
        (*length = libzstd()->ZSTD_getFrameContentSize(stored, frame->stored_bytes)) <= limit_bytes)
        content = must_have(malloc(*length + 1));
    if (content && libzstd()->ZSTD_decompressDCtx(reader->decompressor, content, *length, stored,
                                                  frame->stored_bytes) != *length) {
        free(content);
        content = NULL;
    }
    free(stored);
    return content;
}

/* Parses the first undamaged copy of a schema. Copies lie among the frames that use it. */
static const struct schema *search_schema(struct frame_reader *reader, uint64_t schema_offset)
{
    struct frame frame;

    for (uint64_t offset = schema_offset;
         frame_find(reader, offset, UINT64_MAX, &frame) && frame.schema_offset <= schema_offset;
         offset = frame_end(&frame)) {
        if (frame.kind != FRAME_SCHEMA || frame.schema_offset != schema_offset)
            continue;

        size_t length;
        char *const text = frame_unpack_content(reader, &frame, SCHEMA_LIMIT_BYTES, &length);

        if (!text) {
            frame_warn(reader, frame.offset, frame_end(&frame), "they held a copy of the schema");
            continue;
        }

        const struct schema *const schema =
            schema_from_json(&reader->cache, text, length, &reader->schema_fault);

        free(text);
        return schema;
    }
    return NULL;
}

const struct schema *frame_find_schema(struct frame_reader *reader, uint64_t offset)
{
    for (size_t i = reader->schema_count; i-- > 0;)
        if (reader->schemas[i].offset == offset)
            return reader->schemas[i].schema;
    if (reader->lost_schema_count == LOST_SCHEMA_LIMIT)
        return NULL;

    const struct schema *const schema = search_schema(reader, offset);

    reader->lost_schema_count += !schema;
    *ARENA_PUSH(&reader->cache.arena, reader->schemas, reader->schema_count) =
        (struct known_schema){offset, schema};
    return schema;
}

static bool matches_header(const struct batch *batch, const struct frame *frame)
{
    for (size_t i = 0; i < batch->schema->group_count; i++)
        if (batch->schema->groups[i].since_ns > frame->first_ns)
            return false;
    return batch->times_ns[0] == frame->first_ns &&
           batch->times_ns[batch->count - 1] == frame->last_ns;
}

static bool load_snapshots(struct frame_reader *reader, const struct frame *frame,
                           const struct schema *schema, struct batch *batch)
{
    size_t length;
    uint8_t *const content = frame_unpack_content(reader, frame, FRAME_LIMIT_BYTES, &length);

    if (!content || !batch_decode(batch, schema, content, length) || !matches_header(batch, frame))
        batch->count = 0;
    free(content);
    return batch->count;
}

/* Loads the frame on which a frame of gains depends into `reader->base`. */
static bool load_base(struct frame_reader *reader, const struct frame *gains, uint64_t offset,
                      const struct schema *schema)
{
    struct frame frame;

    if (offset != reader->base_offset) {
        reader->base_offset = offset;
        reader->base.count = 0;
        if (frame_find(reader, offset, offset + 1, &frame) && frame.kind == FRAME_SNAPSHOTS &&
            frame.schema_offset == gains->schema_offset)
            load_snapshots(reader, &frame, schema, &reader->base);
    }
    if (!reader->base.count)
        frame_warn(reader, offset, frame_end(gains), "the samples that depend on them are lost");
    return reader->base.count;
}

/* Returns false if the frame itself is damaged. If only its base is, the batch stays empty. */
static bool load_gains(struct frame_reader *reader, const struct frame *frame,
                       const struct schema *schema, struct batch *batch)
{
    size_t length = 0;
    uint8_t *const content = frame_unpack_content(reader, frame, FRAME_LIMIT_BYTES, &length);
    struct byte_cursor cursor = byte_cursor_over(content, content ? length : 0);
    const uint64_t distance = varint_take(&cursor);
    struct snapshot snapshot = {0};
    bool is_valid = distance && distance < frame->offset && frame->first_ns == frame->last_ns &&
                    frame->last_ns <= BATCH_TIME_LIMIT_NS;

    if (is_valid && load_base(reader, frame, frame->offset - distance, schema)) {
        batch_copy_out(&reader->base, reader->base.count - 1, &snapshot);
        is_valid = snapshot.schema == schema && snapshot.time_ns < frame->first_ns &&
                   snapshot_decode(cursor, frame->first_ns, &snapshot);
        if (is_valid)
            batch_append(batch, &snapshot);
    }
    snapshot_free(&snapshot);
    free(content);
    return is_valid;
}

bool frame_load(struct frame_reader *reader, const struct frame *frame, struct batch *batch)
{
    const struct schema *const schema = frame_find_schema(reader, frame->schema_offset);
    struct arena scratch = {0};

    batch->count = 0;
    if (schema &&
        (frame->kind == FRAME_GAINS ? load_gains : load_snapshots)(reader, frame, schema, batch))
        return batch->count;
    if (schema || !reader->schema_fault.status)
        frame_warn(reader, frame->offset, frame_end(frame),
                   arena_printf(&scratch, "the samples from %.3f s to %.3f s are lost%s",
                                seconds_from_ns(frame->first_ns), seconds_from_ns(frame->last_ns),
                                schema ? "" : ", as their schema is"));
    else
        frame_warn(reader, frame->schema_offset, frame->offset, reader->schema_fault.text);
    arena_free(&scratch);
    return false;
}

char *frame_load_digest(struct frame_reader *reader, const struct frame *frame)
{
    size_t length;
    char *const text = frame_unpack_content(reader, frame, DIGEST_LIMIT_BYTES, &length);

    if (text)
        text[length] = '\0';
    else
        frame_warn(reader, frame->offset, frame_end(frame),
                   "they held findings, which are looked for in the samples instead");
    return text;
}

void frame_reader_free(struct frame_reader *reader)
{
    batch_free(&reader->base);
    if (reader->decompressor)
        libzstd()->ZSTD_freeDCtx(reader->decompressor);
    arena_free(&reader->cache.arena);
}
