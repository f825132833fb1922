#include "identity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cpuid.h"
#include "percore/base/sysfs.h"
#include "percore/base/text.h"

#define MIDR_MODEL_MASK INT64_C(0xff0ffff0) /* all but variant and revision */

/* Hygon's CPUs stem from AMD's Zen 1, and have its registers. No CPU of AMD's has their family. */
#define HYGON_ID "HygonGenuine"
#define HYGON_FAMILY 0x18

static const char *const vendor_ids[] = {
    [VENDOR_INTEL] = "GenuineIntel",
    [VENDOR_AMD] = "AuthenticAMD",
};

static const struct {
    int64_t midr;
    const char *name;
} arm_models[] = {
    {0x410fd030, "Cortex-A53"},  {0x410fd050, "Cortex-A55"},  {0x410fd070, "Cortex-A57"},
    {0x410fd080, "Cortex-A72"},  {0x410fd090, "Cortex-A73"},  {0x410fd0a0, "Cortex-A75"},
    {0x410fd0b0, "Cortex-A76"},  {0x410fd0c0, "Neoverse N1"}, {0x410fd0d0, "Cortex-A77"},
    {0x410fd400, "Neoverse V1"}, {0x410fd410, "Cortex-A78"},  {0x410fd440, "Cortex-X1"},
    {0x410fd460, "Cortex-A510"}, {0x410fd470, "Cortex-A710"}, {0x410fd480, "Cortex-X2"},
    {0x410fd490, "Neoverse N2"}, {0x410fd4d0, "Cortex-A715"}, {0x410fd4e0, "Cortex-X3"},
    {0x410fd4f0, "Neoverse V2"}, {0x410fd800, "Cortex-A520"}, {0x410fd810, "Cortex-A720"},
    {0x410fd820, "Cortex-X4"},   {0x410fd840, "Neoverse V3"}, {0x410fd850, "Cortex-X925"},
    {0x410fd870, "Cortex-A725"}, {0x410fd8e0, "Neoverse N3"},
};

static enum vendor vendor_of(const char *vendor_id)
{
    for (enum vendor vendor = VENDOR_INTEL; vendor <= VENDOR_AMD; vendor++)
        if (text_starts_with(vendor_id, vendor_ids[vendor]))
            return vendor;
    return text_starts_with(vendor_id, HYGON_ID) ? VENDOR_AMD : VENDOR_OTHER;
}

int64_t identity_midr(uint32_t cpu)
{
    int64_t midr = 0;

    sysfs_integer(&midr, CPU_DIRECTORY "/cpu%u/regs/identification/midr_el1", cpu);
    return midr & MIDR_MODEL_MASK;
}

static const char *arm_name(struct arena *arena, int64_t midr)
{
    for (size_t i = 0; i < COUNT_OF(arm_models); i++)
        if (arm_models[i].midr == midr)
            return arm_models[i].name;
    return arena_printf(arena, "CPU 0x%08" PRIx64, (uint64_t)midr);
}

static const char *cpuinfo_value(struct arena *arena, const char *cpuinfo, const char *key)
{
    const char *const value = sysfs_field(cpuinfo, key);

    return value ? arena_strndup(arena, value, strcspn(value, "\n")) : "";
}

static struct cpuid_identity read_cpuinfo(struct arena *arena)
{
    const char *const cpuinfo = sysfs_text(arena, "/proc/cpuinfo");
    const char *const flags = cpuinfo_value(arena, cpuinfo, "flags");
    const char *const vendor_id = cpuinfo_value(arena, cpuinfo, "vendor_id");

    return (struct cpuid_identity){
        .vendor_id = vendor_id,
        .name = cpuinfo_value(arena, cpuinfo, "model name"),
        .family = (uint32_t)strtoul(cpuinfo_value(arena, cpuinfo, "cpu family"), NULL, 10),
        .model = (uint32_t)strtoul(cpuinfo_value(arena, cpuinfo, "model"), NULL, 10),
        .stepping = (uint32_t)strtoul(cpuinfo_value(arena, cpuinfo, "stepping"), NULL, 10),
        .virtual_machine = strstr(flags, "hypervisor"),
        .has_aperf =
            *flags ? strstr(flags, "aperfmperf") != NULL : vendor_of(vendor_id) != VENDOR_OTHER,
    };
}

void identity_read(struct arena *arena, struct machine *machine)
{
    struct cpuid_identity identity;

    if (sysroot_is_set() || !cpuid_read_identity(arena, &identity)) {
        if (identity_midr(cpuset_next(&machine->online, 0))) {
            machine->vendor = VENDOR_ARM;
            return;
        }
        identity = read_cpuinfo(arena);
    }
    machine->name = *identity.name ? identity.name : "unknown CPU";
    machine->vendor = vendor_of(identity.vendor_id);
    machine->family = identity.family;
    machine->model = identity.model;
    machine->stepping = identity.stepping;
    machine->virtual_machine = identity.virtual_machine;
    machine->has_aperf = identity.has_aperf;
}

void identity_name_core_types(struct arena *arena, struct machine *machine)
{
    const char *names = NULL;

    if (machine->vendor != VENDOR_ARM)
        return;
    for (size_t i = 0; i < machine->core_type_count; i++) {
        const int64_t midr = machine->core_types[i].design;

        if (i == 0 || midr != machine->core_types[i - 1].design)
            names = text_join(arena, names, " + ", arm_name(arena, midr));
    }
    machine->name = arena_printf(arena, "Arm %s", names);
}

const char *identity_key(struct arena *arena, const struct machine *machine, uint32_t cpu)
{
    if (machine->vendor == VENDOR_OTHER)
        return "";
    if (machine->vendor == VENDOR_ARM)
        return arena_printf(arena, "0x%016" PRIx64, (uint64_t)identity_midr(cpu));

    const bool is_hygon = machine->vendor == VENDOR_AMD && machine->family == HYGON_FAMILY;

    return arena_printf(arena, "%s-%u-%X-%X", is_hygon ? HYGON_ID : vendor_ids[machine->vendor],
                        machine->family, machine->model, machine->stepping);
}
