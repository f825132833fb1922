/* Lists the kernel's PMUs, as /sys/bus/event_source/devices describes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "percore/base/arena.h"
#include "percore/base/cpuset.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum pmu_kind {
    PMU_SOFTWARE, /* It follows a task and needs no counter: software, tracepoint, msr. */
    PMU_CORE,     /* It drives the counters of each CPU. */
    PMU_SHARED,   /* Several CPUs share it, so it has a cpumask: uncore, power, cstate. */
};

struct pmu {
    const char *name;
    uint32_t type; /* for perf_event_attr */
    enum pmu_kind kind;
    struct cpuset cpus; /* its `cpus` or `cpumask` file; empty without either */
};

struct pmu_list {
    struct pmu *pmus; /* sorted by name; "uncore_imc_2" comes before "uncore_imc_10" */
    size_t count;
};

struct pmu_list pmu_list_read(struct arena *arena);
struct pmu_list pmu_list_read_cores(struct arena *arena);
const struct pmu *pmu_find(const struct pmu_list *list, const char *name);
