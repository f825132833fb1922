/*
 * Judges the snapshots that go into a file, and sums up what it finds in digests of ever longer
 * periods. Whoever reads the file then leaps over those periods instead of searching them.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

/* Must keep the text with the snapshot just taken, which is where a digest_store looks for it. */
typedef void digest_keeper(void *context, struct period period, const char *text);

struct digester *digester_new(digest_keeper *keep, void *context);
void digester_free(struct digester *digester);

/*
 * Takes the file's next snapshot. If the history has forgotten some before it, what happened
 * meanwhile comes from the history's log of findings.
 */
void digester_take(struct digester *digester, const struct history *history,
                   const struct snapshot *snapshot);
