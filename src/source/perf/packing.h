/*
 * Packs requests into as few groups as fit on the counters. If the groups must be multiplexed, the
 * events of a ratio stay together, even if that repeats an event. Each group then also counts
 * cycles, by which its events are scaled.
 */
#pragma once

#include "validate.h"

/* Returns the groups for the CPUs of `cpu`'s type. A task's first group always runs, as a clock. */
struct perf_group_list perf_pack_for_cpu(struct arena *arena, const struct open_context *context,
                                         uint32_t cpu, perf_group_test *runs);

/* Returns the groups of the uncore, power and cstate PMUs, in a list for each PMU and domain. */
struct perf_group_list *perf_pack_uncore(struct arena *arena, const struct open_context *context,
                                         size_t *count);
