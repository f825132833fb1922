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
const struct group *findings_evidence(struct arena *arena, bool has_pinned_cpus);

/* Fills in the findings of a table that was built from this history. */
void findings_add(struct arena *arena, struct table *table, const struct history *history);

/* The same without a second walk, from another group's table of the same window. */
void findings_add_like(struct arena *arena, struct table *table, const struct table *other);

/*
 * For a screen, which must not wait for a long file. It works for a moment; if more calls are
 * needed it returns false, and the table's only finding tells the progress.
 */
bool findings_add_in_slices(struct arena *arena, struct table *table,
                            const struct history *history);

enum findings_filling {
    FINDINGS_AS_THEY_COME, /* by findings_follow, for a history that forgets */
    FINDINGS_ON_DEMAND,    /* by findings_add_in_slices, for the window that is shown */
};

/* A log for one history's `findings`. Its memory is bounded, however long the history gets. */
struct findings_log *findings_log_new(enum findings_filling filling);
void findings_log_free(struct findings_log *log);

/* Enters the new samples into the history's log, if it has one. Call it before they are lost. */
void findings_follow(const struct history *history);
