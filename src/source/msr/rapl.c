/* Reads energy from the RAPL registers. They have 32 bits, and their unit differs by model. */
#include <math.h>

#include "device.h"

#define INTEL_UNIT_REGISTER UINT32_C(0x606)
#define AMD_UNIT_REGISTER UINT32_C(0xc0010299)

/* An msr's `code` gives its unit. "Stated" means as in the unit register. */
enum unit {
    UNIT_AS_STATED,
    UNIT_15_MICROJOULES,
    UNIT_JOULE,
    UNIT_STATED_IN_MICROJOULES
};

#define HASWELL_TO_ICE_LAKE_SERVERS "\x3f\x4f\x56\x55\x6a\x6c\x57\x85"
#define SAPPHIRE_RAPIDS_AND_LATER_SERVERS "\x8f\xcf\xad\xae"
#define SILVERMONT_CLIENTS "\x37"

#define ENERGY(domain, ...) "J", 1, domain, REGISTERS(__VA_ARGS__)

static const struct quantity quantities[] = {
    {"rapl.package", "Energy of the package, with its cores and GPU",
     ENERGY(DOMAIN_PACKAGE, INTEL(0x611, UNIT_STATED_IN_MICROJOULES, SILVERMONT_CLIENTS),
            INTEL(0x611), AMD(0xc001029b))},
    {"rapl.cores", "Energy of all cores of the package",
     ENERGY(DOMAIN_PACKAGE, INTEL(0x639, UNIT_STATED_IN_MICROJOULES, SILVERMONT_CLIENTS),
            INTEL(0x639))},
    {"rapl.core", "Energy of one core", ENERGY(DOMAIN_CORE, AMD(0xc001029a))},
    {"rapl.gpu", "Energy of the integrated GPU", ENERGY(DOMAIN_PACKAGE, INTEL(0x641))},
    {"rapl.dram", "Energy of the package's memory",
     ENERGY(DOMAIN_PACKAGE, INTEL(0x619, UNIT_15_MICROJOULES, HASWELL_TO_ICE_LAKE_SERVERS),
            INTEL(0x619))},
    {"rapl.platform", "Energy of the whole platform",
     ENERGY(DOMAIN_MACHINE, INTEL(0x64d, UNIT_JOULE, SAPPHIRE_RAPIDS_AND_LATER_SERVERS),
            INTEL(0x64d))},
};

static struct availability open_value(const struct source_context *context,
                                      struct polled_value *value)
{
    const struct availability availability = msr_open(context, value);
    const struct msr *const msr = value->detail;

    if (availability.absence)
        return availability;

    const uint64_t units =
        msr_value(value, msr->vendor == VENDOR_AMD ? AMD_UNIT_REGISTER : INTEL_UNIT_REGISTER);
    const int exponent = (int)(units >> 8 & 0x1f);
    const double unit_j[] = {
        [UNIT_AS_STATED] = ldexp(1, -exponent),
        [UNIT_15_MICROJOULES] = ldexp(1, -16),
        [UNIT_JOULE] = 1,
        [UNIT_STATED_IN_MICROJOULES] = ldexp(1e-6, exponent),
    };

    value->scale = unit_j[msr->code];
    return units && msr_value(value, msr->address) ? availability
                                                   : availability_unsupported(MSR_UNREADABLE);
}

const struct source rapl_source = {
    "/dev/cpu/N/msr",
    QUANTITIES(quantities),
    .reads_each_cpu = true,
    .longest_period_ns = ENERGY_LONGEST_PERIOD_NS,
    POLLER(.modulus = WRAP_32_BITS, .open = open_value, .read = msr_read,
           .unreadable_cause = MSR_UNREADABLE),
};
