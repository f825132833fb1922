/* Writes a history to a recording. Main thread only, so the sampler never waits for the file. */
#pragma once

#include "percore/base/number.h"
#include "percore/snapshot/history.h"

/* Follow a live history at least this often, and a crash loses no more. */
#define RECORDER_PERIOD_NS NS_PER_S

struct recorder;

struct recorder_progress {
    uint64_t snapshots, bytes;
    uint64_t last_ns;
    struct error failure; /* if its status is set, the recording stops at last_ns */
};

/*
 * The path "-" is standard output. An existing file is refused without `overwrite`, and even then
 * is left as it is until there is something to write. A FIFO without a reader gives ENXIO.
 */
struct recorder *recorder_open(const char *path, bool overwrite, struct error *error);

/* Fails if a schema is past the limits of the format. */
bool recorder_accepts(const struct schema *schema, struct error *error);

/*
 * Takes the snapshots that are new, and writes them once they span about RECORDER_PERIOD_NS. It
 * does not wait for a pipe that is full.
 */
void recorder_follow(struct recorder *recorder, const struct history *history);

/* Ends the recording. False if a pipe's reader took nothing for a second; it may be called again.
 */
bool recorder_finish(struct recorder *recorder, const struct history *history);

/* What has reached the file. */
const struct recorder_progress *recorder_progress(const struct recorder *recorder);

/*
 * Writes the rest, while the history's schemas still live. A file that was made for the recording
 * is removed if it got no snapshot.
 */
struct recorder_progress recorder_close(struct recorder *recorder);
