/* Snapshots in order of time, wherever they come from. Main thread only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "percore/snapshot/snapshot.h"

#define HISTORY_LATEST UINT64_MAX

struct history_span {
    uint64_t oldest_ns; /* from here on no snapshot has been forgotten */
    uint64_t newest_ns;
};

/* Where a file keeps digests: texts that tell what was found in a period while it was written. */
struct digest_store {
    /*
     * The text, for free(), of a digest that starts at `from_ns` and is kept with the first sample
     * at or after `due_ns`; or NULL. `to_ns` comes as the latest end wanted, and gets the digest's.
     */
    char *(*find)(struct digest_store *store, uint64_t from_ns, uint64_t due_ns, uint64_t *to_ns);
};

/* A history is never empty. Its functions copy into `snapshot`. */
struct history {
    struct history_span (*span)(const struct history *history);

    /*
     * The newest snapshot at or before a time. Before the span there remain only the start of the
     * run, at time 0, and the start of each group.
     */
    void (*at)(const struct history *history, uint64_t time_ns, struct snapshot *snapshot);

    /* The oldest snapshot of the span after a time; false if there is none yet. */
    bool (*next)(const struct history *history, uint64_t time_ns, struct snapshot *snapshot);

    struct findings_log *findings; /* what has been found in it so far; or NULL */
    struct digest_store *digests;  /* or NULL */
};

/* The time of the nearest snapshot. Samples come late, so the one "at 2 s" is a little after. */
uint64_t history_nearest_ns(const struct history *history, uint64_t time_ns);
