/* Opens and reads files that other users may have made, or have put a FIFO or device in place of.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Opens only a regular file, and never blocks. `flags` is 0 or O_NOFOLLOW. Returns -1 otherwise. */
int untrusted_open(const char *path, int flags, struct stat *status);

/* Tells whether a file's time stamp is later than a time of CLOCK_MONOTONIC. */
bool stamp_is_after(struct timespec stamp, uint64_t time_ns);
