#include "percore/store/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "../files.h"
#include "batch.h"
#include "frame.h"
#include "percore/base/caller.h"
#include "schema_json.h"

/* Whoever follows once a period comes a little early or late. */
#define FRAME_SPAN_NS (RECORDER_PERIOD_NS * 4 / 5)

enum {
    COMPRESSION_LEVEL = 1,
    FRAME_READINGS = 1 << 18, /* a frame ends early at this many, which bounds memory and seeks */
    /* A schema is repeated at distances that grow from one frame by this factor. */
    SCHEMA_COPY_FACTOR = 16,
};

struct buffer {
    uint8_t *bytes;
    size_t capacity;
};

struct recorder {
    char *name;
    int fd;
    bool created, must_empty;
    uint32_t id;
    struct recorder_tally tally;

    struct snapshot taken; /* the last */
    struct batch batch;    /* not yet written */

    const struct schema *schema; /* the last that was written */
    char *schema_json;
    uint64_t schema_offset, next_copy_offset;
    uint64_t shelf_bytes; /* what a reader will be charged for the schemas so far */

    ZSTD_CCtx *compressor;
    struct buffer plain, packed;
};

static uint8_t *reserve(struct buffer *buffer, size_t bytes)
{
    if (buffer->capacity < bytes) {
        free(buffer->bytes);
        buffer->capacity = 2 * bytes; /* pages that are never touched cost nothing */
        buffer->bytes = must_have(malloc(buffer->capacity));
    }
    return buffer->bytes;
}

static bool fail_writing(struct recorder *recorder)
{
    return error_set(&recorder->tally.failure, STATUS_BAD_INPUT, "cannot write to %.600s: %m",
                     recorder->name);
}

static bool append(struct recorder *recorder, const void *bytes, size_t length)
{
    if (recorder->tally.failure.status)
        return false;
    if (!file_write(recorder->fd, bytes, length))
        return fail_writing(recorder);
    recorder->tally.bytes += length;
    return true;
}

static bool write_frame(struct recorder *recorder, struct frame frame, const void *content,
                        size_t length)
{
    const size_t room = ZSTD_compressBound(length);
    uint8_t *const bytes = reserve(&recorder->packed, FRAME_HEADER_BYTES + room);
    const size_t stored =
        ZSTD_compress2(recorder->compressor, bytes + FRAME_HEADER_BYTES, room, content, length);

    if (ZSTD_isError(stored))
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

/* Nothing is written that could not be read. */
static bool read_back(const char *json, uint64_t *shelf_bytes, struct error *error)
{
    struct schema_shelf shelf = {.charged_bytes = *shelf_bytes};
    const bool valid = schema_from_json(&shelf, json, strlen(json), error);

    *shelf_bytes = shelf.charged_bytes;
    arena_free(&shelf.arena);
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
    recorder->schema_offset = recorder->next_copy_offset = recorder->tally.bytes;
    if (read_back(recorder->schema_json, &recorder->shelf_bytes, &recorder->tally.failure))
        write_schema(recorder);
}

static void start_file(struct recorder *recorder)
{
    uint8_t header[FILE_HEADER_BYTES];

    file_header_pack(header);
    if (recorder->must_empty && ftruncate(recorder->fd, 0) != 0)
        fail_writing(recorder);
    append(recorder, header, sizeof(header));
}

static void write_batch(struct recorder *recorder)
{
    struct batch *const batch = &recorder->batch;

    if (!batch->count || recorder->tally.failure.status)
        return;
    if (!recorder->schema)
        start_file(recorder);
    if (batch->schema != recorder->schema)
        start_schema(recorder, batch->schema);

    uint8_t *const plain = reserve(&recorder->plain, batch_most_bytes(batch));
    const struct frame frame = {.kind = FRAME_SNAPSHOTS,
                                .first_ns = batch->times_ns[0],
                                .last_ns = batch->times_ns[batch->count - 1]};

    if (write_frame(recorder, frame, plain, batch_encode(batch, plain))) {
        recorder->tally.snapshots += batch->count;
        recorder->tally.last_ns = frame.last_ns;
    }
    batch->count = 0;
    if (recorder->tally.bytes < recorder->next_copy_offset)
        return;
    write_schema(recorder);
    recorder->next_copy_offset =
        recorder->schema_offset +
        SCHEMA_COPY_FACTOR * (recorder->tally.bytes - recorder->schema_offset);
}

static void keep_taken(struct recorder *recorder)
{
    const struct schema *const schema = recorder->taken.schema;

    if (schema != recorder->batch.schema ||
        (recorder->batch.count + 1) * schema->reading_count > FRAME_READINGS)
        write_batch(recorder);
    if (!recorder->tally.failure.status)
        batch_append(&recorder->batch, &recorder->taken);
}

/* A ring keeps the start of each group, even when it has forgotten what followed. */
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
        keep_taken(recorder);
        taken_ns = start_ns;
    }
    snapshot_free(&latest);
}

void recorder_follow(struct recorder *recorder, const struct history *history)
{
    const struct history_span span = history->span(history);

    if (!recorder->taken.schema) {
        history->at(history, 0, &recorder->taken);
        keep_taken(recorder);
        write_batch(recorder);
    }
    if (recorder->taken.time_ns < span.oldest_ns)
        take_group_starts(recorder, history, span.oldest_ns);
    while (recorder->taken.time_ns < span.newest_ns && !recorder->tally.failure.status &&
           history->next(history, recorder->taken.time_ns, &recorder->taken))
        keep_taken(recorder);
    if (recorder->taken.time_ns - recorder->tally.last_ns >= FRAME_SPAN_NS)
        write_batch(recorder);
}

/* A pipe or device has nothing to lose, so it needs no leave. */
static bool open_file(struct recorder *recorder, const char *path, bool overwrite,
                      struct error *error)
{
    struct stat status;

    recorder->fd = caller_open(path, O_WRONLY | O_CREAT | O_EXCL);
    recorder->created = recorder->fd >= 0;
    if (!recorder->created && errno == EEXIST)
        recorder->fd = caller_open(path, O_WRONLY);
    if (recorder->fd < 0)
        return caller_fail("write", path, error);
    recorder->must_empty = !recorder->created && fstat(recorder->fd, &status) == 0 &&
                           !S_ISFIFO(status.st_mode) && !S_ISCHR(status.st_mode);
    return overwrite || !recorder->must_empty ||
           error_set(error, STATUS_BAD_INPUT, "%.600s exists; --force overwrites it", path);
}

static bool open_output(struct recorder *recorder, const char *path, bool overwrite,
                        struct error *error)
{
    const bool is_stdout = strcmp(path, "-") == 0;

    recorder->name = must_have(strdup(is_stdout ? "standard output" : path));
    if (is_stdout)
        recorder->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (!open_file(recorder, path, overwrite, error))
        return false;
    return !isatty(recorder->fd) ||
           error_set(error, STATUS_BAD_INPUT, "%.600s is a terminal, and a recording is not text",
                     recorder->name);
}

struct recorder *recorder_open(const char *path, bool overwrite, struct error *error)
{
    struct recorder *const recorder = must_have(calloc(1, sizeof(*recorder)));

    recorder->id = (uint32_t)clock_now_ns();
    recorder->compressor = must_have(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(recorder->compressor, ZSTD_c_checksumFlag, 1);
    if (open_output(recorder, path, overwrite, error))
        return recorder;
    recorder_close(recorder);
    return NULL;
}

const struct recorder_tally *recorder_tally(const struct recorder *recorder)
{
    return &recorder->tally;
}

struct recorder_tally recorder_close(struct recorder *recorder)
{
    write_batch(recorder);
    if (recorder->tally.snapshots)
        write_frame(recorder, (struct frame){.kind = FRAME_END}, "{}", strlen("{}"));
    else if (recorder->created)
        caller_unlink(recorder->name);
    if (recorder->fd >= 0 && close(recorder->fd) != 0 && !recorder->tally.failure.status)
        fail_writing(recorder);

    const struct recorder_tally tally = recorder->tally;

    ZSTD_freeCCtx(recorder->compressor);
    snapshot_free(&recorder->taken);
    batch_free(&recorder->batch);
    free(recorder->plain.bytes);
    free(recorder->packed.bytes);
    free(recorder->schema_json);
    free(recorder->name);
    free(recorder);
    return tally;
}
