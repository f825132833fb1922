/*
 * Findings are sentences about what is wrong, such as "CPU 2 is throttled by heat". They come from
 * the history alone. It is cut into steps of about a second (walk.c), and each rule (rules.c) is
 * checked against the evidence of each step. doc/findings.md describes the rules.
 */
#pragma once

#include "percore/metric/findings/evidence.h"
#include "percore/metric/findings/log.h"
#include "percore/metric/table.h"

/* Fills in the findings of a table that was built from this history. */
void findings_add(struct arena *arena, struct table *table, const struct history *history);

/* Does the same without a second search, from another group's table of the same window. */
void findings_add_from(struct arena *arena, struct table *table, const struct table *other);

/*
 * Works on findings_add for about 25 ms, so that the screen need not wait for a long file.
 * If more calls are needed it returns false, and the table's only finding tells the progress.
 */
bool findings_add_in_slices(struct arena *arena, struct table *table,
                            const struct history *history);
