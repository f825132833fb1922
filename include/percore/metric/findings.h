/* Plain sentences about what is wrong, drawn from the history alone. doc/findings.md has the rules.
 */
#pragma once

#include "percore/metric/table.h"
#include "percore/snapshot/history.h"

/* What only findings need is read in the first sample at or after each multiple of this. */
#define EVIDENCE_PERIOD_NS UINT64_C(1000000000)

/*
 * The group to bind as schema->evidence. With `watchful`, for a run that has pinned or isolated
 * CPUs, it has more. Rules look its metrics up by name, so a file's evidence may have only some.
 */
const struct group *findings_evidence(struct arena *arena, bool watchful);

/* Fills in the findings of a table that was built from this history. */
void findings_add(struct arena *arena, struct table *table, const struct history *history);
