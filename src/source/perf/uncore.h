/* Finds where the events of PMUs with a cpumask count: uncore, power and cstate. */
#pragma once

#include "percore/source/perf/event.h"

/* The codes of two events of the power PMU. */
enum {
    ENERGY_GPU = 4,
    ENERGY_PSYS = 5,
};

enum domain perf_uncore_domain(const struct machine *machine, const struct encoding *encoding);

/* Returns whether reading any box of the event interrupts one of these CPUs. */
bool perf_uncore_interrupts(const struct encoding *encoding, const struct cpuset *cpus);

/* Returns the CPUs on which to open a box for `cpu`'s reading; none if it is in another domain. */
struct cpuset perf_uncore_cpus(const struct source_context *context, const struct request *request,
                               size_t box, uint32_t cpu);

/* Finds the first box that counts for `cpu`. Returns false if there is none. */
bool perf_uncore_location(const struct source_context *context, const struct request *request,
                          uint32_t cpu, struct perf_location *location);
