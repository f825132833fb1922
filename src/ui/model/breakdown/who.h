/* Who used each CPU, in the shown window and at each point of the trend. A point keeps only each
 * key's share of the time, so it is much smaller than its breakdown, and is computed only once. */
#pragma once

#include "ui/model/state.h"

/* Returns the two keys that used each column of the shown table most. The point may be NULL. */
const struct who_leaders *who_leads(struct ui *ui, const struct who_point *point);

/* Returns the first of two that is not `other`, if there is one. If `other` is larger, it may hide
 * a larger key, so the result is an estimate. */
struct who_share who_top(const struct who_leaders *leaders);

/* Returns the threads of the shown window, or NULL if it has no breakdown. */
const struct who_point *who_threads(struct ui *ui);

/* Returns the keys at a point of the trend, or NULL if who_extend has not computed them. */
const struct who_point *who_at(const struct ui *ui, int point);

/* Computes one point that the last frame wanted and lacked. Returns false if there is none. */
bool who_extend(struct ui *ui);

/* Returns a key's share on some CPUs, and with `is_all` also the part whose CPU is not kept. */
double who_share_of(const struct who_point *point, const struct key *key, const struct cpuset *cpus,
                    bool is_all);
