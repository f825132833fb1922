/*
 * A history gives the snapshots of one run by their time. A live run (ring.h), a recording and
 * another tool's output each implement it, so the code that computes and shows values is the same
 * for all three. Only the main thread may use a history.
 */
#pragma once

#include "percore/snapshot/snapshot.h"

#define HISTORY_LATEST UINT64_MAX

/* The time for which a history has every snapshot. A live run forgets its oldest snapshots. */
struct history_span {
    uint64_t oldest_ns, newest_ns;
};

/* Looks up digests: texts in a recording that hold the findings of a period, computed in advance.
 */
struct digest_store {
    /*
     * Finds a digest that starts at `from_ns`, ends by `*to_ns`, and is stored with the first
     * snapshot at or after `due_ns`. Sets `*to_ns` to its end. Returns text to free(), or NULL.
     */
    char *(*find)(struct digest_store *store, uint64_t from_ns, uint64_t due_ns, uint64_t *to_ns);
};

/* A history is never empty. Its functions copy into the caller's `snapshot`. */
struct history {
    struct history_span (*span)(const struct history *history);

    /*
     * Gets the newest snapshot at or before a time. Before the span, only those remain at which
     * the run (at time 0) or a group started.
     */
    void (*at)(const struct history *history, uint64_t time_ns, struct snapshot *snapshot);

    /* Gets the first snapshot of the span after a time. Returns false if there is none yet. */
    bool (*next)(const struct history *history, uint64_t time_ns, struct snapshot *snapshot);

    struct findings_log *findings;      /* The findings so far (see metric/findings); or NULL. */
    struct digest_store *digests;       /* NULL unless this is a recording. */
    struct breakdown_store *breakdowns; /* Who caused the counts (see breakdown.h); or NULL. */
};

/* Returns the time of the nearest snapshot. The sample that is due at 2 s may be at 2.001 s. */
uint64_t history_nearest_ns(const struct history *history, uint64_t time_ns);

/* Returns the schema that a history has at a time. */
const struct schema *history_schema_at(const struct history *history, uint64_t time_ns);
