/* Reads the results of a period from a history's findings log. */
#pragma once

#include "percore/metric/findings/log.h"
#include "result.h"

/* Appends a period's results, and checks the steps that the log lacks. Returns as walk_finish. */
uint64_t findings_log_gather(const struct history *history, struct period period,
                             struct rule_results *results);

/*
 * Appends the logged results from a time up to `to`, for steps whose snapshots the ring has lost.
 * If `to` lies within a merged entry, which cannot be cut, it is moved to the end of that entry.
 */
void findings_log_recall(const struct history *history, uint64_t from_ns, struct snapshot *to,
                         struct rule_results *results);

/* Fills an on-demand log for a period, until a deadline. Returns the share that is done. */
double findings_log_prepare(const struct history *history, struct period period,
                            uint64_t deadline_ns);
