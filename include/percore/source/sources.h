/* Declares the sources. Each is defined below src/source and listed in collector/sources.c. */
#pragma once

#include "percore/source/source.h"

extern const struct source perf_source, pstate_source, msr_source, therm_source, rapl_source,
    tsc_source, powercap_source, hwmon_source, cpu_files_source, cpuidle_source, proc_stat_source,
    vmstat_source, interrupts_source, process_source, workload_source, cgroup_source,
    schedstat_source, pressure_source, quota_source, tracked_source, topology_source;
