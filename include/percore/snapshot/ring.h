/*
 * The history of a live run: a ring buffer of its recent snapshots. The sampler thread writes, and
 * never waits for a reader. All functions but ring_write are for the main thread.
 */
#pragma once

#include "percore/snapshot/history.h"

/* The ring holds at least a few snapshots, even if they exceed the budget. */
struct ring *ring_new(size_t budget_bytes);
void ring_free(struct ring *ring);

/* Makes room for a schema's snapshots. Nothing may be written meanwhile. */
void ring_reserve(struct ring *ring, const struct schema *schema);

/* Overwrites the oldest snapshot, without allocating. Times must rise. */
void ring_write(struct ring *ring, const struct snapshot *snapshot);

/*
 * Keeps a copy of a snapshot at which the run or a group starts, however old it gets. Drops earlier
 * copies at which no group of this snapshot's schema starts.
 */
void ring_keep(struct ring *ring, const struct snapshot *snapshot);

/* The history is valid once a snapshot has been written and one has been kept. */
const struct history *ring_history(const struct ring *ring);

/* Sets history.findings. The caller still fills and frees the log. */
void ring_set_findings(struct ring *ring, struct findings_log *log);
void ring_set_breakdowns(struct ring *ring, struct breakdown_store *store);
