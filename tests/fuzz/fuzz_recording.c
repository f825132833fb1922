/* Reads a recording's frames. Header checksums are repaired, so that mutations get past them. */
#include <stdlib.h>
#include <string.h>

#include "fuzzing.h"
#include "percore/base/arena.h"
#include "store/recording/frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *const bytes = memcpy(must_have(malloc(size + 1)), data, size);
    struct frame frame;

    if (size >= FILE_HEADER_BYTES)
        file_header_pack(bytes);
    for (size_t offset = FILE_HEADER_BYTES; offset + FRAME_HEADER_BYTES <= size; offset++)
        if (memcmp(bytes + offset, frame_sync_mark, SYNC_MARK_BYTES) == 0 &&
            !frame_unpack(bytes + offset, offset, &frame))
            frame_pack(&frame, bytes + offset);
    fuzz_file(bytes, size);
    free(bytes);
    return 0;
}
