/* Reads clocks, idle states, and the package's temperature and limits from registers. */
#include <string.h>

#include "device.h"

enum {
    MSR_TSC = 0x10,
    MSR_MPERF = 0xe7,
    MSR_APERF = 0xe8,
    MSR_PERF_CTL = 0x199,
    MSR_PACKAGE_THERM_STATUS = 0x1b1,
    MSR_PM_ENABLE = 0x770,
};

/* A quantity's `code` says how to decode its register. For a FLAG, the msr's `code` is the mask. */
enum decoding {
    TICKS,
    EVENTS_32,
    RESIDENCY,
    TEMPERATURE,
    FLAG,
    REQUESTED_RATIO
};

/* These clients report in one layout why the clock is lowered. Other models use other registers. */
#define HASWELL_CLIENTS "\x3c\x45\x46"
#define LATER_CLIENTS "\x4e\x5e\x8e\x9e\xa5\xa6\x7d\x7e\x8c\x8d\xa7\x97\x9a\xb7\xba\xbf\xaa\xac"
#define SILVERMONT_ATOMS "\x37\x4c\x4d"
#define BCLK_133_MODELS "\x1a\x1e\x1f\x2e\x25\x2c\x2f"

#define BOTH(address) REGISTERS(INTEL(address), AMD(address))
#define IDLE(domain, ...) "", 1, domain, AGGREGATE_MEAN, .code = RESIDENCY, REGISTERS(__VA_ARGS__)
#define IDLE_RATE(address)                                                  \
    "Hz", 1e6, DOMAIN_CPU, AGGREGATE_MEAN, .rate = true, .code = RESIDENCY, \
                                           REGISTERS(INTEL(address))
#define LEVEL(unit, scale, domain, aggregation, decoding) \
    unit, scale, domain, aggregation, .level = true, .code = (decoding)

static const struct quantity quantities[] = {
    {"msrdev.tsc", "Time-stamp counter", "", 1, BOTH(MSR_TSC)},
    {"msrdev.tsc_hz", "Rate of the time-stamp counter", "Hz", 1e6, DOMAIN_MACHINE, AGGREGATE_MEAN,
     .rate = true, .constant = true, BOTH(MSR_TSC)},
    {"msrdev.aperf", "Cycles while busy", "", 1, BOTH(MSR_APERF)},
    {"msrdev.mperf", "Cycles at the base clock while busy", "", 1, BOTH(MSR_MPERF)},
    {"msrdev.smi", "System management interrupts", "", 1, DOMAIN_CPU, AGGREGATE_MAX,
     .code = EVENTS_32, REGISTERS(INTEL(0x34))},
    {"msrdev.requested_clock", "The clock that the kernel last asked for",
     LEVEL("MHz", 100, DOMAIN_CPU, AGGREGATE_MEAN, REQUESTED_RATIO),
     REGISTERS(INTEL(MSR_PERF_CTL))},

    {"msrdev.core_c3", "TSC ticks in core state C3", IDLE(DOMAIN_CORE, INTEL(0x3fc))},
    {"msrdev.core_c6", "TSC ticks in core state C6", IDLE(DOMAIN_CORE, INTEL(0x3fd))},
    {"msrdev.core_c7", "TSC ticks in core state C7", IDLE(DOMAIN_CORE, INTEL(0x3fe))},
    {"msrdev.core_c3_hz", "Rate of the ticks in C3 of the CPU's core", IDLE_RATE(0x3fc)},
    {"msrdev.core_c6_hz", "Rate of the ticks in C6 of the CPU's core", IDLE_RATE(0x3fd)},
    {"msrdev.core_c7_hz", "Rate of the ticks in C7 of the CPU's core", IDLE_RATE(0x3fe)},
    {"msrdev.package_c2", "TSC ticks in package state C2", IDLE(DOMAIN_PACKAGE, INTEL(0x60d))},
    {"msrdev.package_c3", "TSC ticks in package state C3", IDLE(DOMAIN_PACKAGE, INTEL(0x3f8))},
    {"msrdev.package_c6", "TSC ticks in package state C6",
     IDLE(DOMAIN_PACKAGE, INTEL(0x3fa, .models = SILVERMONT_ATOMS), INTEL(0x3f9))},
    {"msrdev.package_c7", "TSC ticks in package state C7",
     IDLE(DOMAIN_PACKAGE, INTEL(UINT32_MAX, .models = SILVERMONT_ATOMS), INTEL(0x3fa))},
    {"msrdev.package_c8", "TSC ticks in package state C8", IDLE(DOMAIN_PACKAGE, INTEL(0x630))},
    {"msrdev.package_c9", "TSC ticks in package state C9", IDLE(DOMAIN_PACKAGE, INTEL(0x631))},
    {"msrdev.package_c10", "TSC ticks in package state C10", IDLE(DOMAIN_PACKAGE, INTEL(0x632))},

    {"msrdev.package_temperature", "Temperature of the package",
     LEVEL("C", 1, DOMAIN_PACKAGE, AGGREGATE_MAX, TEMPERATURE),
     REGISTERS(INTEL(MSR_PACKAGE_THERM_STATUS))},
    {"msrdev.package_heat_limit", "1 while the package is slowed by heat or by PROCHOT",
     LEVEL("", 1, DOMAIN_PACKAGE, AGGREGATE_MEAN, FLAG),
     REGISTERS(INTEL(0x690, BIT(0) | BIT(1), HASWELL_CLIENTS),
               INTEL(0x64f, BIT(0) | BIT(1), LATER_CLIENTS))},
    {"msrdev.package_power_limit", "1 while the package is slowed by power limit PL1 or PL2",
     LEVEL("", 1, DOMAIN_PACKAGE, AGGREGATE_MEAN, FLAG),
     REGISTERS(INTEL(0x690, BIT(10) | BIT(11), HASWELL_CLIENTS),
               INTEL(0x64f, BIT(10) | BIT(11), LATER_CLIENTS))},
};

static uint64_t ratio_of(uint64_t raw)
{
    return raw >> 8 & 0xff;
}

/* A ratio counts steps of 100 MHz, except on Nehalem, Westmere and the early Atoms. */
static bool ratio_is_100_mhz(const struct machine *machine)
{
    return machine->family > 6 || (machine->model >= 0x2a &&
                                   !strchr(BCLK_133_MODELS SILVERMONT_ATOMS, (int)machine->model));
}

/* Returns false if the register is only a hypervisor's constant 0. */
static bool is_real(const struct source_context *context, const struct polled_value *value,
                    const struct msr *msr)
{
    switch ((enum decoding)value->quantity->code) {
    case EVENTS_32:
    case RESIDENCY:
    case FLAG:
        return msr_value(value, MSR_APERF); /* These may rightly be 0, so APERF is tested. */
    case TEMPERATURE:
        return value->constant && msr_value(value, msr->address);
    case REQUESTED_RATIO:
        /* With HWP the hardware picks its own clock and ignores the register. */
        return !(msr_value(value, MSR_PM_ENABLE) & 1) && ratio_is_100_mhz(context->machine) &&
               ratio_of(msr_value(value, msr->address));
    default:
        return msr_value(value, msr->address);
    }
}

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const enum decoding decoding = (enum decoding)value->quantity->code;
    const struct availability availability = msr_open(context, value);

    if (availability.absence)
        return availability;
    value->modulus = decoding == EVENTS_32 ? WRAP_32_BITS : 0;
    value->constant = decoding == TEMPERATURE ? msr_tjmax(value) : 0;
    value->is_flag = decoding == FLAG;
    return is_real(context, value, value->detail) ? availability
                                                  : availability_unsupported(MSR_UNREADABLE);
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const enum polled_result result = msr_read(value, raw);

    if (result != POLLED_OK)
        return result;
    switch ((enum decoding)value->quantity->code) {
    case TEMPERATURE:
        return msr_decode_temperature(*raw, value->constant, raw);
    case FLAG:
        *raw &= ((const struct msr *)value->detail)->code;
        break;
    case REQUESTED_RATIO:
        *raw = ratio_of(*raw);
        break;
    default:
        break;
    }
    return POLLED_OK;
}

const struct source msr_source = {
    "/dev/cpu/N/msr",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    POLLER(.open = open_value, .read = read_value, .unreadable_cause = MSR_UNREADABLE),
};
