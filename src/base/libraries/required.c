/* Defines the libraries that percore depends on, but that most runs do not need. */
#include "percore/base/libraries/elf.h"
#include "percore/base/libraries/lzma.h"
#include "percore/base/libraries/traceevent.h"
#include "percore/base/libraries/zstd.h"

REQUIRED_LIBRARY(libzstd, "libzstd.so.1", ZSTD_FUNCTIONS)
REQUIRED_LIBRARY(libelf, "libelf.so.1", ELF_FUNCTIONS)
REQUIRED_LIBRARY(liblzma, "liblzma.so.5", LZMA_FUNCTIONS)
REQUIRED_LIBRARY(libtraceevent, "libtraceevent.so.1", TRACEEVENT_FUNCTIONS)
