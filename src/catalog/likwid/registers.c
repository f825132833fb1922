/* LIKWID's events that are registers, and the ways in which we can read each. */
#include <strings.h>

#include "percore/catalog/likwid.h"

#define PACKAGE_ENERGY "power/energy-pkg/", "rapl.package", "powercap.package"

static const struct {
    const char *name;
    const char *events[4];
} registers[] = {
    {"TEMP_CORE", {"msrdev.temperature", "hwmon.temperature"}},
    {"PWR_PKG_ENERGY", {PACKAGE_ENERGY}},
    {"PWR_PP0_ENERGY", {"power/energy-cores/", "rapl.cores", "powercap.cores"}},
    {"PWR_PP1_ENERGY", {"power/energy-gpu/", "rapl.gpu", "powercap.gpu"}},
    {"PWR_DRAM_ENERGY", {"power/energy-ram/", "rapl.dram", "powercap.dram"}},
    {"PWR_PLATFORM_ENERGY", {"power/energy-psys/", "rapl.platform", "powercap.platform"}},
    {"RAPL_PKG_ENERGY", {PACKAGE_ENERGY}},
    {"RAPL_CORE_ENERGY", {"rapl.core", "power_core/energy-core/"}},
    {"ACTUAL_CPU_CLOCK", {"msr.aperf", "msrdev.aperf"}},
    {"MAX_CPU_CLOCK", {"msr.mperf", "msrdev.mperf"}},
};

const char *const *likwid_register_events(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        if (strcasecmp(registers[i].name, name) == 0)
            return registers[i].events;
    return NULL;
}
