/* The recent snapshots of a live run. One thread writes; the main thread reads, and never blocks
 * it. */
#pragma once

#include <stddef.h>

#include "percore/snapshot/history.h"

struct ring;

/* It holds at least a few snapshots, however large they are. */
struct ring *ring_new(size_t budget_bytes);
void ring_free(struct ring *ring);

/* Makes room for a schema's snapshots. Main thread, while nothing is being written. */
void ring_reserve(struct ring *ring, const struct schema *schema);

/* Overwrites the oldest snapshot. Does not allocate. Times must rise. */
void ring_write(struct ring *ring, const struct snapshot *snapshot);

/*
 * Keeps a snapshot that starts the run or a group, however old it gets, and forgets kept ones that
 * its schema no longer needs. Main thread.
 */
void ring_keep(struct ring *ring, const struct snapshot *snapshot);

/* Valid once a snapshot has been written and kept. */
const struct history *ring_history(const struct ring *ring);

/* Gives its history a log, which stays the caller's to fill and to free. */
void ring_set_findings(struct ring *ring, struct findings_log *log);
