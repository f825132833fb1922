/* Reads a recording as a history. It finds frames by bisecting the file, and caches a few. */
#pragma once

#include "percore/snapshot/history.h"

/* Tells whether a file starts as a recording does, and if so gives the format's version. */
bool recording_recognise(int fd, uint32_t *version);

/*
 * The part of an open file that is still to be read. The name and the descriptor must stay valid.
 */
struct recording_place {
    const char *name;
    int fd;
    uint64_t offset, size_bytes;
};

/* Opens the first recording of a place, which then has only those that follow. */
const struct history *recording_open(struct recording_place *place, struct error *error);

/* Takes what recording_open returned, which may be NULL. */
void recording_close(const struct history *history);
