/* Writes a history to a recording. Main thread only, so the sampler never waits for the file. */
#pragma once

#include "percore/base/number.h"
#include "percore/snapshot/history.h"

/* Call recorder_follow at least this often; a crash then loses no more than this period. */
#define RECORDER_PERIOD_NS NS_PER_S

struct recorder;

struct recorder_progress {
    uint64_t snapshots, bytes;
    uint64_t last_ns;     /* the time of the last snapshot that was written */
    struct error failure; /* if its status is set, the recording stops at last_ns */
};

/*
 * Opens a recording for writing; the path "-" is standard output. An existing file needs
 * `overwrite`, and is kept until there is something to write. A FIFO without a reader gives ENXIO.
 */
struct recorder *recorder_open(const char *path, bool overwrite, struct error *error);
/* Opens a further recording after those in a regular file. */
struct recorder *recorder_open_next(const char *path, struct error *error);

/* Fails if a schema exceeds the limits of the format. */
bool recorder_accepts(const struct schema *schema, struct error *error);

/* Takes what is new, and writes it about once a period. It never waits for a full pipe. */
void recorder_follow(struct recorder *recorder, const struct history *history);

/* Ends the recording. If a pipe stays full for a second, it returns false and may be retried. */
bool recorder_finish(struct recorder *recorder, const struct history *history);

/* Returns how much has reached the file. */
const struct recorder_progress *recorder_progress(const struct recorder *recorder);

/* Writes the rest, so the history must still exist. A new file without a snapshot is removed. */
struct recorder_progress recorder_close(struct recorder *recorder);
