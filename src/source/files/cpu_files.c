/* Reads cpufreq's clocks and the counts of thermal throttling from each CPU's sysfs folder. */
#include <string.h>

#include "source/polled.h"

#define NOT_REPORTED "no cpufreq or thermal driver tells it"
#define CURRENT_CLOCK_FILE "cpufreq/scaling_cur_freq"
#define BASE_CLOCK_FILE "cpufreq/base_frequency"

/* The kernel measures the clock between two of its ticks, which are at least this far apart. */
#define CLOCK_SAMPLE_NS NS_PER_MS

/*
 * A quantity's `code` says where it exists. On x86 cpufreq measures the current clock with APERF
 * and MPERF. Elsewhere it reports the governor's request.
 */
enum {
    ARM_ONLY = 1,
    MEASURED,
    REQUESTED,
};

#define CLOCK(file, scale) \
    "MHz", scale, .aggregation = AGGREGATE_MEAN, .level = true, .text = (file)
#define COUNT(file, domain) "", 1, domain, .text = (file)

static const struct quantity quantities[] = {
    {"cpufreq.clock", "The clock that cpufreq reports", CLOCK(CURRENT_CLOCK_FILE, 1e-3)},
    {"cpufreq.measured_clock", "The same on x86, where the kernel has just measured it", "MHz",
     1e-3, .aggregation = AGGREGATE_WEIGHTED, .level = true, .text = CURRENT_CLOCK_FILE,
     .code = MEASURED},
    {"cpufreq.requested_clock", "The same elsewhere, where it is what the kernel asked for",
     CLOCK(CURRENT_CLOCK_FILE, 1e-3), .code = REQUESTED},
    {"cpufreq.min", "The lowest clock that the policy allows",
     CLOCK("cpufreq/scaling_min_freq", 1e-3)},
    {"cpufreq.max", "The highest clock that the policy allows",
     CLOCK("cpufreq/scaling_max_freq", 1e-3)},
    {"cpufreq.base", "The clock that the CPU can always hold", CLOCK(BASE_CLOCK_FILE, 1e-3)},
    {"cpufreq.nominal", "The highest clock of the hardware, which is Arm's nominal clock",
     CLOCK("cpufreq/cpuinfo_max_freq", 1e-3), .constant = true, .code = ARM_ONLY},
    {"throttle.core", "Times that heat slowed the core",
     COUNT("thermal_throttle/core_throttle_count", DOMAIN_CORE)},
    {"throttle.package", "Times that heat slowed the package",
     COUNT("thermal_throttle/package_throttle_count", DOMAIN_PACKAGE)},
};

/* Linux 4.13 to 5.18 measure the clock when it is read, which interrupts the CPU and sleeps. */
static bool interrupts_cpu(const char *file, bool has_aperf)
{
    return strcmp(file, BASE_CLOCK_FILE) == 0 ||
           (has_aperf && strcmp(file, CURRENT_CLOCK_FILE) == 0 && kernel_is_at_least("4.13") &&
            !kernel_is_at_least("5.19"));
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const bool has_aperf = context->machine->has_aperf;

    if (value->quantity->code == ARM_ONLY && context->machine->vendor != VENDOR_ARM)
        return availability_unsupported("the nominal clock is that of the time-stamp counter");
    if (value->quantity->code == (has_aperf ? REQUESTED : MEASURED))
        return availability_unsupported(
            has_aperf ? "cpufreq tells the measured clock here, not the request"
                      : "cpufreq does not measure the clock here");
    value->sample_ns = value->quantity->code == MEASURED ? CLOCK_SAMPLE_NS : 0;
    value->forbidden =
        passive_forbids(context, value->cpu) && interrupts_cpu(value->quantity->text, has_aperf);
    value->fd = sysfs_open(CPU_DIRECTORY "/cpu%u/%s", value->cpu, value->quantity->text);
    return polled_check_open(value, NOT_REPORTED, "its file in sysfs needs root here");
}

const struct source cpu_files_source = {
    "sysfs",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .may_sleep = true,
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.open = open_value, .read = polled_read_number, .unreadable_cause = NOT_REPORTED),
};
