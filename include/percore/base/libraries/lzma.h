/* liblzma unpacks the symbols of stripped programs. */
#pragma once

#include <lzma.h>

#include "library.h"

/* clang-format off */
#define LZMA_FUNCTIONS(X) \
    X(lzma_crc32) X(lzma_crc64) X(lzma_stream_buffer_decode)
/* clang-format on */

struct liblzma {
    LZMA_FUNCTIONS(LIBRARY_POINTER)
};

/* Loads the library at the first call, and exits with a message if it cannot. */
const struct liblzma *liblzma(void);
