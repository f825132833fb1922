/* Defines the libraries that percore depends on, but that most runs do not need. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "percore/base/error.h"
#include "percore/base/libraries/elf.h"
#include "percore/base/libraries/lzma.h"
#include "percore/base/libraries/traceevent.h"
#include "percore/base/libraries/zstd.h"

static void require(const char *file, const char *const *names, void *pointers)
{
    if (!library_load(file, names, pointers)) {
        fprintf(stderr, "percore: cannot load a library that it needs: %s\n", dlerror());
        exit(STATUS_UNMEASURABLE);
    }
}

#define REQUIRED_LIBRARY(name, file, FUNCTIONS)                            \
    const struct name *name(void)                                          \
    {                                                                      \
        static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL}; \
        static struct name pointers;                                       \
                                                                           \
        require(file, names, &pointers);                                   \
        return &pointers;                                                  \
    }

REQUIRED_LIBRARY(libzstd, "libzstd.so.1", ZSTD_FUNCTIONS)
REQUIRED_LIBRARY(libelf, "libelf.so.1", ELF_FUNCTIONS)
REQUIRED_LIBRARY(liblzma, "liblzma.so.5", LZMA_FUNCTIONS)
REQUIRED_LIBRARY(libtraceevent, "libtraceevent.so.1", TRACEEVENT_FUNCTIONS)
