#include "percore/collector/sources.h"

#include "percore/source/sources.h"

/* Sources are read in this order. The one that may sleep comes last. */
const struct source *const sources[] = {
    &perf_source,       &msr_source,     &therm_source,    &rapl_source,      &tsc_source,
    &powercap_source,   &hwmon_source,   &cpuidle_source,  &proc_stat_source, &vmstat_source,
    &interrupts_source, &process_source, &workload_source, &cgroup_source,    &schedstat_source,
    &pressure_source,   &quota_source,   &pstate_source,   &tracked_source,   &topology_source,
    &cpu_files_source,
};
const size_t source_count = COUNT_OF(sources);
