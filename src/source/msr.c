/* Clocks, idle states, temperatures and throttling from model-specific registers. */
#include "msr.h"

#include <string.h>

enum {
    MSR_TSC = 0x10,
    MSR_PLATFORM_INFO = 0xce,
    MSR_MPERF = 0xe7,
    MSR_APERF = 0xe8,
    MSR_PERF_CTL = 0x199,
    MSR_THERM_STATUS = 0x19c,
    MSR_TEMPERATURE_TARGET = 0x1a2,
    MSR_PACKAGE_THERM_STATUS = 0x1b1,
    MSR_PM_ENABLE = 0x770,
};

/* A quantity's code. A register's code is the mask of a FLAG. */
enum decoding {
    TICKS,
    EVENTS_32,
    RESIDENCY,
    TEMPERATURE,
    FLAG,
    RATIO,
    REQUESTED_RATIO
};

#define BIT(number) (UINT64_C(1) << (number))
#define THERM_VALID BIT(31)

/* These have the reasons for a lowered clock in one layout; on others the addresses differ in use.
 */
#define HASWELL_CLIENTS "\x3c\x45\x46"
#define LATER_CLIENTS "\x4e\x5e\x8e\x9e\xa5\xa6\x7d\x7e\x8c\x8d\xa7\x97\x9a\xb7\xba\xbf\xaa\xac"
#define SILVERMONT_ATOMS "\x37\x4c\x4d"
#define BCLK_133_MODELS "\x1a\x1e\x1f\x2e\x25\x2c\x2f"

#define BOTH(address) REGISTERS(INTEL(address), AMD(address))
#define IDLE(domain, ...) "", 1, domain, FOLD_MEAN, .code = RESIDENCY, REGISTERS(__VA_ARGS__)
#define LEVEL(unit, scale, domain, fold, decoding) \
    unit, scale, domain, fold, .level = true, .code = (decoding)

static const struct quantity quantities[] = {
    {"msrdev.tsc", "Time-stamp counter", "", 1, BOTH(MSR_TSC)},
    {"msrdev.tsc_hz", "Rate of the time-stamp counter", "Hz", 1e6, DOMAIN_MACHINE, FOLD_MEAN,
     .rate = true, .constant = true, BOTH(MSR_TSC)},
    {"msrdev.aperf", "Cycles while busy", "", 1, BOTH(MSR_APERF)},
    {"msrdev.mperf", "Cycles at the base clock while busy", "", 1, BOTH(MSR_MPERF)},
    {"msrdev.smi", "System management interrupts", "", 1, DOMAIN_CPU, FOLD_MAX, .code = EVENTS_32,
     REGISTERS(INTEL(0x34))},
    {"msrdev.base_clock", "The clock that the CPU can always hold",
     LEVEL("MHz", 100, DOMAIN_PACKAGE, FOLD_MEAN, RATIO), .constant = true,
     REGISTERS(INTEL(MSR_PLATFORM_INFO))},
    {"msrdev.requested_clock", "The clock that the kernel last asked for",
     LEVEL("MHz", 100, DOMAIN_CPU, FOLD_MEAN, REQUESTED_RATIO), REGISTERS(INTEL(MSR_PERF_CTL))},

    {"msrdev.core_c3", "TSC ticks in core state C3", IDLE(DOMAIN_CORE, INTEL(0x3fc))},
    {"msrdev.core_c6", "TSC ticks in core state C6", IDLE(DOMAIN_CORE, INTEL(0x3fd))},
    {"msrdev.core_c7", "TSC ticks in core state C7", IDLE(DOMAIN_CORE, INTEL(0x3fe))},
    {"msrdev.package_c2", "TSC ticks in package state C2", IDLE(DOMAIN_PACKAGE, INTEL(0x60d))},
    {"msrdev.package_c3", "TSC ticks in package state C3", IDLE(DOMAIN_PACKAGE, INTEL(0x3f8))},
    {"msrdev.package_c6", "TSC ticks in package state C6",
     IDLE(DOMAIN_PACKAGE, INTEL(0x3fa, .models = SILVERMONT_ATOMS), INTEL(0x3f9))},
    {"msrdev.package_c7", "TSC ticks in package state C7",
     IDLE(DOMAIN_PACKAGE, INTEL(UINT32_MAX, .models = SILVERMONT_ATOMS), INTEL(0x3fa))},
    {"msrdev.package_c8", "TSC ticks in package state C8", IDLE(DOMAIN_PACKAGE, INTEL(0x630))},
    {"msrdev.package_c9", "TSC ticks in package state C9", IDLE(DOMAIN_PACKAGE, INTEL(0x631))},
    {"msrdev.package_c10", "TSC ticks in package state C10", IDLE(DOMAIN_PACKAGE, INTEL(0x632))},

    {"msrdev.temperature", "Temperature of the CPU's core",
     LEVEL("C", 1, DOMAIN_CPU, FOLD_MAX, TEMPERATURE), REGISTERS(INTEL(MSR_THERM_STATUS))},
    {"msrdev.package_temperature", "Temperature of the package",
     LEVEL("C", 1, DOMAIN_PACKAGE, FOLD_MAX, TEMPERATURE),
     REGISTERS(INTEL(MSR_PACKAGE_THERM_STATUS))},
    {"msrdev.heat_limit", "1 while the core is slowed by its own heat or by PROCHOT",
     LEVEL("", 1, DOMAIN_CPU, FOLD_MEAN, FLAG),
     REGISTERS(INTEL(MSR_THERM_STATUS, BIT(0) | BIT(2)))},
    {"msrdev.package_heat_limit", "1 while the package is slowed by heat or by PROCHOT",
     LEVEL("", 1, DOMAIN_PACKAGE, FOLD_MEAN, FLAG),
     REGISTERS(INTEL(0x690, BIT(0) | BIT(1), HASWELL_CLIENTS),
               INTEL(0x64f, BIT(0) | BIT(1), LATER_CLIENTS))},
    {"msrdev.package_power_limit", "1 while the package is slowed by power limit PL1 or PL2",
     LEVEL("", 1, DOMAIN_PACKAGE, FOLD_MEAN, FLAG),
     REGISTERS(INTEL(0x690, BIT(10) | BIT(11), HASWELL_CLIENTS),
               INTEL(0x64f, BIT(10) | BIT(11), LATER_CLIENTS))},
    {"msrdev.power_limit", "1 while a power limit holds the core below the requested clock",
     LEVEL("", 1, DOMAIN_CPU, FOLD_MEAN, FLAG), REGISTERS(INTEL(MSR_THERM_STATUS, BIT(10)))},
};

static uint64_t byte_of(uint64_t value, uint32_t byte)
{
    return value >> 8 * byte & UINT8_MAX;
}

/* A ratio counts steps of 100 MHz, except on Nehalem, Westmere and the early Atoms. */
static bool ratio_is_100_mhz(const struct machine *machine)
{
    return machine->family > 6 || (machine->model >= 0x2a &&
                                   !strchr(BCLK_133_MODELS SILVERMONT_ATOMS, (int)machine->model));
}

/* Whether the register is more than a hypervisor's constant 0. */
static bool is_real(const struct setting *setting, const struct tap *tap, const struct msr *msr)
{
    switch ((enum decoding)tap->quantity->code) {
    case EVENTS_32:
    case RESIDENCY:
    case FLAG:
        return msr_value(tap, MSR_APERF); /* they may rightly be 0 themselves */
    case TEMPERATURE:
        return tap->constant && msr_value(tap, msr->address);
    case REQUESTED_RATIO:
        if (msr_value(tap, MSR_PM_ENABLE) & 1)
            return false; /* the hardware picks its own clock and ignores this register */
        __attribute__((fallthrough));
    case RATIO:
        return ratio_is_100_mhz(setting->machine) && byte_of(msr_value(tap, msr->address), 1);
    default:
        return msr_value(tap, msr->address);
    }
}

static struct verdict open_tap(const struct setting *setting, struct tap *tap)
{
    const struct msr *msr;
    const struct verdict verdict = msr_open(setting, tap, &msr);

    if (verdict.absence)
        return verdict;
    tap->detail = msr;
    if (tap->quantity->code == EVENTS_32)
        tap->modulus = WRAP_32_BITS;
    if (tap->quantity->code == TEMPERATURE)
        tap->constant = byte_of(msr_value(tap, MSR_TEMPERATURE_TARGET), 2); /* TjMax */
    return is_real(setting, tap, msr) ? verdict : verdict_unsupported(MSR_UNREADABLE);
}

static enum tap_result read_tap(void *state, const struct tap *tap, uint64_t *value)
{
    const struct msr *const msr = tap->detail;
    const enum tap_result result = msr_read(tap, msr->address, value);
    const uint64_t below_tjmax = byte_of(*value, 2) & 0x7f;

    (void)state;
    if (result != TAP_VALUE)
        return result;
    switch ((enum decoding)tap->quantity->code) {
    case EVENTS_32:
        *value %= WRAP_32_BITS;
        break;
    case TEMPERATURE:
        if (below_tjmax > tap->constant ||
            (msr->address == MSR_THERM_STATUS && !(*value & THERM_VALID)))
            return TAP_NOTHING;
        *value = tap->constant - below_tjmax;
        break;
    case FLAG:
        *value = (*value & msr->code) != 0;
        break;
    case RATIO:
    case REQUESTED_RATIO:
        *value = byte_of(*value, 1);
        break;
    default:
        break;
    }
    return TAP_VALUE;
}

static const struct poller poller = {
    .interrupts = true,
    .open = open_tap,
    .read = read_tap,
    .unreadable = MSR_UNREADABLE,
};

const struct source msr_source = {"/dev/cpu/N/msr", QUANTITIES(quantities), POLLED_BY(poller)};
