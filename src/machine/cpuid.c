#include "cpuid.h"

#ifdef __x86_64__

#include <cpuid.h>

#include "percore/base/text.h"

#define EXTENDED_LEAVES 0x80000000U
#define FIRST_BRAND_LEAF 0x80000002U

enum {
    VENDOR_LEAF = 0,
    FEATURES_LEAF = 1,
    POWER_LEAF = 6,
    BRAND_LEAF_COUNT = 3,
    HYPERVISOR_BIT = 31,
};

struct registers {
    uint32_t eax, ebx, ecx, edx;
};

/* Gives zeros for a leaf that the CPU lacks. Each call costs a virtual machine some microseconds.
 */
static struct registers read_leaf(uint32_t leaf, uint32_t last_leaf)
{
    struct registers values = {0};

    if (leaf <= last_leaf)
        __cpuid(leaf, values.eax, values.ebx, values.ecx, values.edx);
    return values;
}

static const char *read_brand(struct arena *arena)
{
    const uint32_t last_leaf = read_leaf(EXTENDED_LEAVES, EXTENDED_LEAVES).eax;
    struct registers brand[BRAND_LEAF_COUNT];

    for (uint32_t i = 0; i < BRAND_LEAF_COUNT; i++)
        brand[i] = read_leaf(FIRST_BRAND_LEAF + i, last_leaf);
    return text_trim(arena_strndup(arena, (const char *)brand, sizeof(brand)));
}

bool cpuid_read_identity(struct arena *arena, struct cpuid_identity *identity)
{
    const struct registers first = read_leaf(VENDOR_LEAF, VENDOR_LEAF);
    const struct registers features = read_leaf(FEATURES_LEAF, first.eax);
    const uint32_t vendor[] = {first.ebx, first.edx, first.ecx}, signature = features.eax;

    *identity = (struct cpuid_identity){
        .vendor_id = arena_strndup(arena, (const char *)vendor, sizeof(vendor)),
        .name = read_brand(arena),
        .family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
        .model = (signature >> 4 & 0xf) | (signature >> 16 & 0xf) << 4,
        .stepping = signature & 0xf,
        .virtual_machine = features.ecx >> HYPERVISOR_BIT,
        .has_aperf = read_leaf(POWER_LEAF, first.eax).ecx & 1,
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
