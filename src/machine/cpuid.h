/* What the CPUID instruction says of the CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "percore/base/arena.h"

struct cpuid_identity {
    const char *vendor_id; /* such as "GenuineIntel" */
    const char *name;
    uint32_t family, model, stepping;
    bool virtual_machine, has_aperf;
};

/* False on a CPU without the instruction. */
bool cpuid_read_identity(struct arena *arena, struct cpuid_identity *identity);
