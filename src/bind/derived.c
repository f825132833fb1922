#include "percore/bind/derived.h"

#include <string.h>

#include "percore/base/arena.h"

#define RESIDENCY(state) "100*first(cstate." state ",msrdev." state ")*inverseClock/time"
#define ENERGY(event, domain) "first({power/energy-" event "/},rapl." domain ",powercap." domain ")"
/*
 * The factor that makes the parts add up to the whole, or 1 if it cannot be measured. It has no
 * value if the parts are less than a quarter of the whole.
 */
#define WEIGHT(whole, parts) "first(share(25*(" whole "/max(" parts ",0.01)))/25,1)"

const struct derived_name derived_names[] = {
    {"inverseClock", "One over the nominal clock in Hz",
     "1/first(rdtsc.hz,msr.tsc_hz,msrdev.tsc_hz,1E6*cpufreq.nominal)"},
    {"best.busy", "Percent of the time not idle; for a task or cgroup, CPU time over wall time",
     "first(100*first(task.time,process.time,cgroup.time)/time,share(100*msr.mperf/{msr/tsc/}),"
     "share(100*msrdev.mperf/msrdev.tsc),100*(proc.busy/proc.total))"},
    {"best.wait", "Seconds that runnable threads waited for the CPU; for a task or cgroup, its own",
     "first(proc.wait,task.wait)"},
    {"best.tick_weight", "Busy time over what the ticks caught of it",
     WEIGHT("proc.busy", "proc.user+proc.system+proc.irq")},
    {"best.cpuidle_weight", "Idle time over what cpuidle has booked of it",
     WEIGHT("(1-(proc.busy+proc.steal)/proc.total)", "cpuidle.all/time")},
    /*
     * The last alternative divides by 0, and so has no value, unless the CPU is 95 % busy. Ticks
     * are too coarse for a lower load, and some Arm cores count cycles while idle.
     */
    {"best.counted_clock", "MHz while busy, from counters",
     "1E-6*first(msr.aperf/msr.mperf/inverseClock,cycles/{ref-cycles}/inverseClock,"
     "{cycles:uk}/task.time,msrdev.aperf/msrdev.mperf/inverseClock,"
     "{cycles:uk}/(time*cpus*proc.busy/proc.total*floor(proc.busy/proc.total+0.05)))"},
    /* The term 0*proc.busy weights the mean of several CPUs, so that idle ones do not count. */
    {"best.clock", "Measured MHz while busy; without counters, an estimate from cpufreq",
     "first(best.counted_clock,cpufreq.measured_clock+0*proc.busy,cpufreq.measured_clock)"},
    {"best.temperature", "Degrees C of the core, else of its package or chip",
     "first(msrdev.temperature,hwmon.temperature,hwmon.package_temperature,"
     "hwmon.soc_temperature)"},
    {"best.package_energy", "Joules of the package", ENERGY("pkg", "package")},
    {"best.cores_energy", "Joules of all cores of the package, or on AMD of each core",
     "first(" ENERGY("cores", "cores") ",{power_core/energy-core/},rapl.core)"},
    {"best.gpu_energy", "Joules of the integrated GPU", ENERGY("gpu", "gpu")},
    {"best.dram_energy", "Joules of the package's memory", ENERGY("ram", "dram")},
    {"best.platform_energy", "Joules of the whole platform", ENERGY("psys", "platform")},
    {"best.core_c3", "Percent of the time in core state C3", RESIDENCY("core_c3")},
    {"best.core_c6", "Percent of the time in core state C6", RESIDENCY("core_c6")},
    {"best.core_c7", "Percent of the time in core state C7", RESIDENCY("core_c7")},
    {"best.thread_c1",
     "Percent of the time in which the CPU idles, but its core is in no deep state",
     "100*(1-first(msr.mperf/{msr/tsc/},msrdev.mperf/msrdev.tsc)-inverseClock*"
     "(first(cstate.core_c3_hz,msrdev.core_c3_hz,0)+first(cstate.core_c6_hz,msrdev.core_c6_hz)+"
     "first(cstate.core_c7_hz,msrdev.core_c7_hz,0)))"},
};
const size_t derived_name_count = COUNT_OF(derived_names);

const struct derived_name *derived_find(const char *name)
{
    for (size_t i = 0; i < derived_name_count; i++)
        if (strcmp(derived_names[i].name, name) == 0)
            return &derived_names[i];
    return NULL;
}
