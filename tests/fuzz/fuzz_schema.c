/* Reads the content of frames. The input is a schema's JSON, a NUL, and encoded snapshots. */
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "fuzzing.h"
#include "store/recording/frame.h"

enum {
    FILE_BYTES = 1 << 20,
};

static size_t append_frame(uint8_t *file, size_t offset, struct frame frame, const void *content,
                           size_t length)
{
    static ZSTD_CCtx *compressor;
    const size_t start = offset + FRAME_HEADER_BYTES;

    compressor = compressor ?: ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    frame.schema_offset = FILE_HEADER_BYTES;
    frame.stored_bytes =
        (uint32_t)ZSTD_compress2(compressor, file + start, FILE_BYTES - start, content, length);
    frame_pack(&frame, file + offset);
    return start + frame.stored_bytes;
}

/* Builds a frame header that agrees with the snapshots' times, which follow their count. */
static struct frame header_for(const uint8_t *bytes, const uint8_t *end)
{
    struct frame frame = {.kind = FRAME_SNAPSHOTS};
    uint64_t count = 0;

    for (uint64_t i = 0; i <= count && bytes < end; i++) {
        uint64_t value = 0;

        for (unsigned shift = 0; shift < 64 && bytes < end; shift += 7) {
            value |= (uint64_t)(*bytes & 0x7f) << shift;
            if (*bytes++ < 0x80)
                break;
        }
        *(i ? &frame.last_ns : &count) += value;
        frame.first_ns = i == 1 ? value : frame.first_ns;
    }
    return frame;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t file[FILE_BYTES];
    const uint8_t *const gap = memchr(data, '\0', size), *const end = data + size;
    size_t length = FILE_HEADER_BYTES;

    if (!gap || size > FILE_BYTES / 2)
        return 0;
    file_header_pack(file);
    length = append_frame(file, length, (struct frame){.kind = FRAME_SCHEMA}, data,
                          (size_t)(gap - data));
    length = append_frame(file, length, header_for(gap + 1, end), gap + 1, (size_t)(end - gap - 1));
    fuzz_file(file, length);
    return 0;
}
