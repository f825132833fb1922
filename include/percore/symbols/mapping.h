/* Executable memory of a process. */
#pragma once

#include <stdint.h>

struct mapping {
    uint64_t start, bytes, file_offset;
    uint64_t device, inode, generation; /* /proc does not tell the generation, which is then 0. */
    const char *path;
    uint64_t time_ns; /* of CLOCK_MONOTONIC: when it was made, or read from /proc */
};
