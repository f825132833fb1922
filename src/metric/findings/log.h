/* The results of a window, from a history's log as far as that goes. */
#pragma once

#include "result.h"

/* Fills in the result of each rule for the steps of a period. Returns as walk_finish does. */
uint64_t findings_log_gather(const struct history *history, struct period period,
                             struct rule_result *results);

/*
 * Fills in what a live history's log has of the steps from a time up to a sample, though their
 * samples are forgotten. The sample moves on to the end of any entry that cannot be cut there.
 */
void findings_log_recall(const struct history *history, uint64_t from_ns, struct snapshot *to,
                         struct rule_result *results);

/*
 * Has a log that is filled on demand work towards a period, until a deadline. Returns the share of
 * the period that findings_log_gather would now have at once.
 */
double findings_log_prepare(const struct history *history, struct period period,
                            uint64_t deadline_ns);
