/* cpufreq: the clock that the kernel asks for or believes in, and its limits. None is measured. */
#include "polled.h"

enum {
    ARM_ONLY = 1
};

#define KHZ_FILE(name) "MHz", 1e-3, .fold = FOLD_MEAN, .level = true, .text = (name)

static const struct quantity quantities[] = {
    {"cpufreq.clock", "The clock that cpufreq reports", KHZ_FILE("scaling_cur_freq")},
    {"cpufreq.min", "The lowest clock that the policy allows", KHZ_FILE("scaling_min_freq")},
    {"cpufreq.max", "The highest clock that the policy allows", KHZ_FILE("scaling_max_freq")},
    {"cpufreq.base", "The clock that the CPU can always hold", KHZ_FILE("base_frequency")},
    {"cpufreq.nominal", "The highest clock of the hardware, which is Arm's nominal clock",
     KHZ_FILE("cpuinfo_max_freq"), .constant = true, .code = ARM_ONLY},
};

static struct verdict open_tap(const struct setting *setting, struct tap *tap)
{
    if (tap->quantity->code == ARM_ONLY && setting->machine->vendor != VENDOR_ARM)
        return verdict_unsupported("the nominal clock is that of the time-stamp counter");
    tap->fd = sysfs_open(CPU_DIRECTORY "/cpu%u/cpufreq/%s", tap->cpu, tap->quantity->text);
    return tap_check_open(tap, "no cpufreq driver tells it", "cpufreq's files need root; use sudo");
}

static const struct poller poller = {
    .open = open_tap,
    .read = tap_read_number,
    .unreadable = "no cpufreq driver tells it",
};

const struct source cpufreq_source = {
    "cpufreq",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLED_BY(poller),
};
