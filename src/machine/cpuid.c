/* Only this file includes libcpuid, whose VENDOR_ names clash with those of machine.h. */
#include "cpuid.h"

#ifdef __x86_64__

#include <libcpuid/libcpuid.h>

#include "percore/base/text.h"

enum {
    FEATURES_LEAF = 1,
    POWER_LEAF = 6,
    EAX_INDEX = 0,
    ECX_INDEX = 2,
    HYPERVISOR_BIT = 31,
};

/* Asks only the current CPU, because libcpuid's walk over all CPUs leaves the thread pinned. */
bool cpuid_read_identity(struct arena *arena, struct cpuid_identity *identity)
{
    struct cpu_raw_data_t raw;
    struct cpu_id_t id;

    if (cpuid_get_raw_data(&raw) < 0 || cpu_identify(&raw, &id) < 0)
        return false;

    /* Decode the raw signature, since libcpuid's fields for it differ between its versions. */
    const uint32_t signature = raw.basic_cpuid[FEATURES_LEAF][EAX_INDEX];

    *identity = (struct cpuid_identity){
        .vendor_id = arena_strdup(arena, id.vendor_str),
        .name = arena_strdup(arena, text_trim(id.brand_str)),
        .family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
        .model = (signature >> 4 & 0xf) | (signature >> 16 & 0xf) << 4,
        .stepping = signature & 0xf,
        .virtual_machine = raw.basic_cpuid[FEATURES_LEAF][ECX_INDEX] >> HYPERVISOR_BIT,
        .has_aperf = raw.basic_cpuid[POWER_LEAF][ECX_INDEX] & 1,
    };
    return true;
}

#else

bool cpuid_read_identity(struct arena *arena, struct cpuid_identity *identity)
{
    (void)arena;
    (void)identity;
    return false;
}

#endif
