#include "frame_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/file.h"
#include "percore/base/note.h"
#include "percore/base/number.h"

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
    note("%s: bytes %" PRIu64 " to %" PRIu64 " are damaged; %s%s", reader->name, offset, end - 1,
         outcome, reader->warning_count == WARNING_LIMIT ? "; further damage goes unsaid" : "");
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
        const bool readable = file_read_at(reader->fd, bytes, length, offset);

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

/* Decompresses a frame; the caller frees the result. Returns NULL if it is damaged or too large. */
static void *unpack(struct frame_reader *reader, const struct frame *frame, size_t limit_bytes,
                    size_t *length)
{
    uint8_t *const stored = must_have(malloc(frame->stored_bytes + 1));
    void *content = NULL;

    if (!reader->decompressor)
        reader->decompressor = must_have(ZSTD_createDCtx());
    if (file_read_at(reader->fd, stored, frame->stored_bytes, frame->offset + FRAME_HEADER_BYTES) &&
        frame->stored_bytes > DESCRIPTOR_OFFSET && stored[DESCRIPTOR_OFFSET] & CHECKSUM_FLAG &&
        (*length = ZSTD_getFrameContentSize(stored, frame->stored_bytes)) <= limit_bytes)
        content = must_have(malloc(*length + 1));
    if (content && ZSTD_decompressDCtx(reader->decompressor, content, *length, stored,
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
        char *const text = unpack(reader, &frame, SCHEMA_LIMIT_BYTES, &length);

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

static const struct schema *find_schema(struct frame_reader *reader, uint64_t offset)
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

bool frame_load(struct frame_reader *reader, const struct frame *frame, struct batch *batch)
{
    const struct schema *const schema = find_schema(reader, frame->schema_offset);
    size_t length;
    uint8_t *const content = schema ? unpack(reader, frame, FRAME_LIMIT_BYTES, &length) : NULL;
    struct arena scratch = {0};

    if (!content || !batch_decode(batch, schema, content, length) || !matches_header(batch, frame))
        batch->count = 0;
    free(content);
    if (!batch->count && (schema || !reader->schema_fault.status))
        frame_warn(reader, frame->offset, frame_end(frame),
                   arena_printf(&scratch, "the samples from %.3f s to %.3f s are lost%s",
                                seconds_from_ns(frame->first_ns), seconds_from_ns(frame->last_ns),
                                schema ? "" : ", as their schema is"));
    else if (!batch->count)
        frame_warn(reader, frame->schema_offset, frame->offset, reader->schema_fault.text);
    arena_free(&scratch);
    return batch->count;
}

char *frame_load_digest(struct frame_reader *reader, const struct frame *frame)
{
    size_t length;
    char *const text = unpack(reader, frame, DIGEST_LIMIT_BYTES, &length);

    if (text)
        text[length] = '\0';
    else
        frame_warn(reader, frame->offset, frame_end(frame),
                   "they held findings, which are looked for in the samples instead");
    return text;
}

void frame_reader_free(struct frame_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    arena_free(&reader->cache.arena);
}
