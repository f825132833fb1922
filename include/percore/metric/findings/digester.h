/*
 * Writes the digests of a recording. It checks the rules on the snapshots that go into the file,
 * and sums up the results over ever longer periods, which a reader can then skip.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

/* The callback must store the text with the latest snapshot, where a digest_store looks for it. */
typedef void digest_keeper(void *context, struct period period, const char *text);

struct digester *digester_new(digest_keeper *keep, void *context);
void digester_free(struct digester *digester);

/* Takes the file's next snapshot. Findings of snapshots that were lost come from the log. */
void digester_take(struct digester *digester, const struct history *history,
                   const struct snapshot *snapshot);
