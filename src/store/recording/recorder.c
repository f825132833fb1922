#include "percore/store/recording/recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "batch.h"
#include "breakdown_writer.h"
#include "file_writer.h"
#include "frame.h"
#include "percore/base/libraries/zstd.h"
#include "percore/metric/findings/digest_writer.h"
#include "percore/snapshot/snapshot_codec.h"
#include "schema/schema_json.h"

/* A frame ends a little before a full period, since recorder_follow may be called early. */
#define FRAME_SPAN_NS (RECORDER_PERIOD_NS * 4 / 5)

enum {
    COMPRESSION_LEVEL = 1,
    FRAME_READINGS = 1 << 18, /* the most in one frame, which bounds memory and seek time */
    /* A schema is repeated in case of damage, at distances that grow by this factor. */
    SCHEMA_COPY_FACTOR = 16,
    MOST_GAINS = 15, /* in a row; they are all lost if the frame before them is damaged */
    FINISH_TIMEOUT_MS = 1000,
};

struct recorder {
    struct file_writer writer;
    uint32_t id;
    struct recorder_progress progress;

    struct snapshot taken; /* the snapshot that was last taken from the history */
    struct batch batch;    /* not yet written */
    uint64_t flushed_ns;   /* when a frame was last ended because of its age */
    struct digest_writer *digest_writer;
    struct breakdown_store *breakdowns; /* of the history; or NULL */
    struct breakdown_writer *breakdown_writer;
    bool has_end_frame;

    struct snapshot base; /* the last snapshot that was written in full */
    uint64_t base_offset;
    size_t gains_count; /* the frames that depend on it */

    const struct schema *schema; /* the schema that was written last */
    char *schema_json;
    uint64_t schema_offset, next_copy_offset;
    uint64_t cache_bytes; /* how much of a reader's schema cache the file needs so far */

    ZSTD_CCtx *compressor;
    struct byte_buffer plain, packed;
};

static bool append(struct recorder *recorder, const void *bytes, size_t length)
{
    if (!file_writer_write(&recorder->writer, bytes, length))
        return false;
    recorder->progress.bytes += length;
    return true;
}

static bool write_frame(struct recorder *recorder, struct frame frame, const void *content,
                        size_t length)
{
    const size_t room = libzstd()->ZSTD_compressBound(length);
    uint8_t *const bytes = byte_buffer_reserve(&recorder->packed, FRAME_HEADER_BYTES + room);
    const size_t stored = libzstd()->ZSTD_compress2(
        recorder->compressor, bytes + FRAME_HEADER_BYTES, room, content, length);

    if (libzstd()->ZSTD_isError(stored))
        must_have(NULL); /* with enough room, only memory can run out */
    frame.recording_id = recorder->id;
    frame.schema_offset = recorder->schema_offset;
    frame.stored_bytes = (uint32_t)stored;
    frame_pack(&frame, bytes);
    return append(recorder, bytes, FRAME_HEADER_BYTES + stored);
}

static void write_schema(struct recorder *recorder)
{
    write_frame(recorder, (struct frame){.kind = FRAME_SCHEMA}, recorder->schema_json,
                strlen(recorder->schema_json));
}

/* Parses a schema's JSON as a reader would, so that no unreadable schema is written. */
static bool read_back(const char *json, uint64_t *cache_bytes, struct error *error)
{
    struct schema_cache cache = {.charged_bytes = *cache_bytes};
    const bool valid = schema_from_json(&cache, json, strlen(json), error);

    *cache_bytes = cache.charged_bytes;
    arena_free(&cache.arena);
    return valid || error_prefix(error, "cannot record: ");
}

bool recorder_accepts(const struct schema *schema, struct error *error)
{
    char *const json = schema_to_json(schema);
    const bool valid = read_back(json, &(uint64_t){0}, error);

    free(json);
    return valid;
}

static void start_schema(struct recorder *recorder, const struct schema *schema)
{
    free(recorder->schema_json);
    recorder->schema = schema;
    recorder->schema_json = schema_to_json(schema);
    recorder->schema_offset = recorder->next_copy_offset = recorder->progress.bytes;
    if (read_back(recorder->schema_json, &recorder->cache_bytes, &recorder->progress.failure))
        write_schema(recorder);
}

static void write_for_breakdowns(void *context, struct frame frame, const void *content,
                                 size_t length)
{
    write_frame(context, frame, content, length);
}

static void write_breakdowns(struct recorder *recorder, uint64_t until_ns)
{
    if (recorder->breakdowns && !recorder->progress.failure.status)
        breakdown_writer_follow(recorder->breakdown_writer, recorder->breakdowns, recorder->schema,
                                until_ns);
}

/* Encodes the batch into `plain`. A lone snapshot is much smaller as gains than in full. */
static enum frame_kind encode_batch(struct recorder *recorder)
{
    const struct batch *const batch = &recorder->batch;
    const struct snapshot lone = {batch->schema, batch->times_ns[0], batch->readings, 0};

    recorder->plain.count = 0;
    if (batch->count == 1 && recorder->base.schema == batch->schema &&
        recorder->gains_count++ < MOST_GAINS) {
        varint_put(&recorder->plain, recorder->progress.bytes - recorder->base_offset);
        if (snapshot_encode(&recorder->plain, &lone, &recorder->base))
            return FRAME_GAINS;
    }
    recorder->plain.count = recorder->gains_count = 0;
    recorder->base_offset = recorder->progress.bytes;
    batch_copy_out(batch, batch->count - 1, &recorder->base);
    batch_encode(batch, &recorder->plain);
    return FRAME_SNAPSHOTS;
}

static void write_batch(struct recorder *recorder)
{
    struct batch *const batch = &recorder->batch;

    if (!batch->count || recorder->progress.failure.status)
        return;
    if (!recorder->schema) {
        uint8_t header[FILE_HEADER_BYTES];

        file_header_pack(header);
        append(recorder, header, sizeof(header));
    }
    if (batch->schema != recorder->schema)
        start_schema(recorder, batch->schema);
    write_breakdowns(recorder, batch->times_ns[batch->count - 1]);

    const struct frame frame = {.kind = encode_batch(recorder),
                                .first_ns = batch->times_ns[0],
                                .last_ns = batch->times_ns[batch->count - 1]};

    if (write_frame(recorder, frame, recorder->plain.at, recorder->plain.count)) {
        recorder->progress.snapshots += batch->count;
        recorder->progress.last_ns = frame.last_ns;
    }
    batch->count = 0;
    if (recorder->progress.bytes < recorder->next_copy_offset)
        return;
    write_schema(recorder);
    recorder->next_copy_offset =
        recorder->schema_offset +
        SCHEMA_COPY_FACTOR * (recorder->progress.bytes - recorder->schema_offset);
}

/* Writes a digest right after the frame of the latest snapshot, where a reader looks for it. */
static void write_digest(void *context, struct period period, const char *text)
{
    const struct frame frame = {
        .kind = FRAME_DIGEST, .first_ns = period.from_ns, .last_ns = period.to_ns};

    write_batch(context);
    write_frame(context, frame, text, strlen(text));
}

static void append_taken(struct recorder *recorder, const struct history *history)
{
    const struct schema *const schema = recorder->taken.schema;

    if (schema != recorder->batch.schema ||
        (recorder->batch.count + 1) * schema->reading_count > FRAME_READINGS)
        write_batch(recorder);
    if (recorder->progress.failure.status)
        return;
    batch_append(&recorder->batch, &recorder->taken);
    digest_writer_add(recorder->digest_writer, history, &recorder->taken);
}

/* Records the snapshots at which groups started. A ring keeps them when it drops the others. */
static void take_group_starts(struct recorder *recorder, const struct history *history,
                              uint64_t before_ns)
{
    struct snapshot latest = {0};

    history->at(history, HISTORY_LATEST, &latest);
    for (uint64_t taken_ns = recorder->taken.time_ns;;) {
        uint64_t start_ns = before_ns;

        for (size_t i = 0; i < latest.schema->group_count; i++)
            if (latest.schema->groups[i].since_ns > taken_ns)
                start_ns = MIN(start_ns, latest.schema->groups[i].since_ns);
        if (start_ns == before_ns)
            break;
        history->at(history, start_ns, &recorder->taken);
        append_taken(recorder, history);
        taken_ns = start_ns;
    }
    snapshot_free(&latest);
}

void recorder_follow(struct recorder *recorder, const struct history *history)
{
    const struct history_span span = history->span(history);

    recorder->breakdowns = history->breakdowns;
    /* While a pipe is full, snapshots stay in the history. If it drops some, an interval grows. */
    if (!file_writer_flush(&recorder->writer, 0))
        return;
    if (!recorder->taken.schema) {
        history->at(history, 0, &recorder->taken);
        append_taken(recorder, history);
        write_batch(recorder);
    }
    if (recorder->taken.time_ns < span.oldest_ns)
        take_group_starts(recorder, history, span.oldest_ns);
    while (recorder->taken.time_ns < span.newest_ns && !recorder->progress.failure.status &&
           history->next(history, recorder->taken.time_ns, &recorder->taken))
        append_taken(recorder, history);
    if (recorder->taken.time_ns - recorder->flushed_ns < FRAME_SPAN_NS)
        return;
    write_batch(recorder);
    recorder->flushed_ns = recorder->taken.time_ns;
}

struct recorder *recorder_open(const char *path, bool overwrite, struct error *error)
{
    struct recorder *const recorder = must_have(calloc(1, sizeof(*recorder)));

    recorder->id = (uint32_t)clock_now_ns();
    recorder->digest_writer = digest_writer_new(write_digest, recorder);
    recorder->breakdown_writer = breakdown_writer_new(
        (struct frame_sink){recorder, write_for_breakdowns, &recorder->progress.bytes});
    recorder->compressor = must_have(libzstd()->ZSTD_createCCtx());
    libzstd()->ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_compressionLevel,
                                      COMPRESSION_LEVEL);
    libzstd()->ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_checksumFlag, 1);
    recorder->writer.failure = &recorder->progress.failure;
    if (file_writer_open(&recorder->writer, path, overwrite, error))
        return recorder;

    const int cause = errno;

    recorder_close(recorder);
    errno = cause;
    return NULL;
}

struct recorder *recorder_open_next(const char *path, struct error *error)
{
    struct recorder *const recorder = recorder_open(path, true, error);

    if (recorder)
        file_writer_append(&recorder->writer);
    return recorder;
}

const struct recorder_progress *recorder_progress(const struct recorder *recorder)
{
    return &recorder->progress;
}

static void write_end(struct recorder *recorder)
{
    write_batch(recorder);
    if (recorder->progress.snapshots && !recorder->has_end_frame) {
        write_breakdowns(recorder, recorder->progress.last_ns);
        breakdown_writer_finish(recorder->breakdown_writer);
        write_frame(recorder, (struct frame){.kind = FRAME_END}, "{}", strlen("{}"));
    }
    recorder->has_end_frame = true;
}

bool recorder_finish(struct recorder *recorder, const struct history *history)
{
    if (!file_writer_flush(&recorder->writer, FINISH_TIMEOUT_MS))
        return false;
    if (recorder->taken.schema)
        recorder_follow(recorder, history);
    write_end(recorder);
    return file_writer_flush(&recorder->writer, FINISH_TIMEOUT_MS);
}

struct recorder_progress recorder_close(struct recorder *recorder)
{
    write_end(recorder);
    file_writer_close(&recorder->writer, recorder->progress.snapshots > 0);

    const struct recorder_progress progress = recorder->progress;

    libzstd()->ZSTD_freeCCtx(recorder->compressor);
    digest_writer_free(recorder->digest_writer);
    breakdown_writer_free(recorder->breakdown_writer);
    snapshot_free(&recorder->base);
    snapshot_free(&recorder->taken);
    batch_free(&recorder->batch);
    free(recorder->plain.at);
    free(recorder->packed.at);
    free(recorder->schema_json);
    free(recorder);
    return progress;
}
