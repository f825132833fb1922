/*
 * The content of a frame, which its checksum keeps fuzz_recording from changing. The input's first
 * byte is a kind of frame, and its top bit chooses the fixture. The rest replaces the content of
 * the fixture's last frame of that kind.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "fuzzing.h"
#include "percore/metric/table_keys.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/store/store.h"
#include "store/recording/frame.h"

enum {
    FIXTURE_BIT = 7
};

static const char *const FIXTURES[] = {
    "tests/data/recordings/version-2.percore",
    "tests/data/recordings/version-3.percore",
};

static uint8_t fixture[1 << 18];
static size_t fixture_bytes;

static bool find_last(uint32_t kind, struct frame *found)
{
    struct frame frame;
    bool has_found = false;

    for (uint64_t offset = FILE_HEADER_BYTES;
         offset < fixture_bytes && frame_unpack(fixture + offset, offset, &frame);
         offset = frame_end(&frame)) {
        has_found |= frame.kind == kind;
        *found = frame.kind == kind ? frame : *found;
    }
    return has_found;
}

/* The frames behind it move, so those that refer to others by offset may become damaged too. */
static int file_with(struct frame frame, const uint8_t *content, size_t length)
{
    const int fd = memfd_create("input", MFD_CLOEXEC);
    const size_t room = ZSTD_compressBound(length), rest = frame_end(&frame);
    uint8_t *const bytes = must_have(malloc(fixture_bytes + room));
    ZSTD_CCtx *const compressor = must_have(ZSTD_createCCtx());

    memcpy(bytes, fixture, frame.offset);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    frame.stored_bytes = (uint32_t)ZSTD_compress2(
        compressor, bytes + frame.offset + FRAME_HEADER_BYTES, room, content, length);
    frame_pack(&frame, bytes + frame.offset);
    memcpy(bytes + frame_end(&frame), fixture + rest, fixture_bytes - rest);
    if (pwrite(fd, bytes, frame_end(&frame) + fixture_bytes - rest, 0) < 0)
        abort();
    ZSTD_freeCCtx(compressor);
    free(bytes);
    return fd;
}

static void read_window(const struct history *history, struct period window)
{
    struct arena arena = {0};
    struct snapshot snapshot = {0};

    history->at(history, window.to_ns, &snapshot);
    for (enum breakdown_kind kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        const struct breakdown *const sum = breakdown_of_window(&arena, history, kind, window);

        if (sum && sum->watched_ns > sum->period.to_ns - sum->period.from_ns)
            abort();
    }
    for (enum by by = BY_CPUS_COUNT; snapshot.schema && by < BY_COUNT; by++)
        table_keys_build(&arena, history, window, snapshot.schema->groups,
                         &(struct key_table_request){.by = by, .top = 2});
    snapshot_free(&snapshot);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct frame frame = {0};
    struct error error;

    if (!size)
        return 0;

    const uint32_t kind = data[0] % (1 << FIXTURE_BIT);
    FILE *const file = must_have(fopen(FIXTURES[data[0] >> FIXTURE_BIT], "re"));

    fixture_bytes = fread(fixture, 1, sizeof(fixture), file);
    fclose(file);
    if (kind < FRAME_GAINS || !find_last(kind, &frame))
        return 0;

    struct store *const store = store_open_fd(file_with(frame, data + 1, size - 1), "input",
                                              &(struct store_settings){0}, &error);
    const uint64_t from_ns =
        frame.kind < FRAME_FIRST_SUM && frame.first_ns ? frame.first_ns - 1 : frame.first_ns;

    if (!store)
        abort();
    read_window(store->runs->history, (struct period){from_ns, frame.last_ns ?: HISTORY_LATEST});
    store_close(store);
    return 0;
}
