/* Numbers in a CPU's sysfs directory: the clocks that the kernel believes in, and throttling. */
#include "polled.h"

#define NOT_TOLD "no cpufreq or thermal driver tells it"

enum {
    ARM_ONLY = 1
};

#define CLOCK(file, scale) "MHz", scale, .fold = FOLD_MEAN, .level = true, .text = (file)
#define COUNT(file, domain) "", 1, domain, .text = (file)

static const struct quantity quantities[] = {
    {"cpufreq.clock", "The clock that cpufreq reports", CLOCK("cpufreq/scaling_cur_freq", 1e-3)},
    {"cpufreq.min", "The lowest clock that the policy allows",
     CLOCK("cpufreq/scaling_min_freq", 1e-3)},
    {"cpufreq.max", "The highest clock that the policy allows",
     CLOCK("cpufreq/scaling_max_freq", 1e-3)},
    {"cpufreq.base", "The clock that the CPU can always hold",
     CLOCK("cpufreq/base_frequency", 1e-3)},
    {"cpufreq.nominal", "The highest clock of the hardware, which is Arm's nominal clock",
     CLOCK("cpufreq/cpuinfo_max_freq", 1e-3), .constant = true, .code = ARM_ONLY},
    {"throttle.core", "Times that heat slowed the core",
     COUNT("thermal_throttle/core_throttle_count", DOMAIN_CORE)},
    {"throttle.package", "Times that heat slowed the package",
     COUNT("thermal_throttle/package_throttle_count", DOMAIN_PACKAGE)},
};

static struct verdict open_tap(const struct setting *setting, struct tap *tap)
{
    if (tap->quantity->code == ARM_ONLY && setting->machine->vendor != VENDOR_ARM)
        return verdict_unsupported("the nominal clock is that of the time-stamp counter");
    tap->fd = sysfs_open(CPU_DIRECTORY "/cpu%u/%s", tap->cpu, tap->quantity->text);
    return tap_check_open(tap, NOT_TOLD, "its file in sysfs needs root here; use sudo");
}

static const struct poller poller = {
    .open = open_tap,
    .read = tap_read_number,
    .unreadable = NOT_TOLD,
};

const struct source cpu_files_source = {
    "sysfs",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
