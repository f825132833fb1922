/* Reads a recording as a history. It finds frames by bisecting the file, and caches a few. */
#pragma once

#include "percore/snapshot/history.h"

/* Tells whether a file starts as a recording does, and if so gives the format's version. */
bool recording_recognise(int fd, uint32_t *version);

/* Opens a recording. The name, which is for warnings, and the descriptor must outlive it. */
const struct history *recording_open(const char *name, int fd, uint64_t size_bytes,
                                     struct error *error);

/* Takes what recording_open returned, which may be NULL. */
void recording_close(const struct history *history);
