/* libzstd compresses recordings. */
#pragma once

#include <zstd.h>

#include "library.h"

/* clang-format off */
#define ZSTD_FUNCTIONS(X) \
    X(ZSTD_compressBound) X(ZSTD_compress2) X(ZSTD_isError) X(ZSTD_createCCtx) \
    X(ZSTD_CCtx_setParameter) X(ZSTD_freeCCtx) X(ZSTD_createDCtx) X(ZSTD_getFrameContentSize) \
    X(ZSTD_decompressDCtx) X(ZSTD_freeDCtx)
/* clang-format on */

struct libzstd {
    ZSTD_FUNCTIONS(LIBRARY_POINTER)
};

/* Loads the library at the first call, and exits with a message if it cannot. */
const struct libzstd *libzstd(void);
