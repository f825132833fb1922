/* Makes what belongs to a CPU, a package or a host count once, however many files have seen it. */
#pragma once

#include "parts.h"

/*
 * Sets the share and the weight of each value. Of the files that have seen the same thing, the
 * longest stands for it. Returns whether files have seen the same CPUs' own counts.
 */
bool merge_count_once(struct merged_group *group);
