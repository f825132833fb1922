/* Identifies an x86 CPU with the CPUID instruction. */
#pragma once

#include <stdint.h>

#include "percore/base/arena.h"

struct cpuid_identity {
    const char *vendor_id; /* such as "GenuineIntel" */
    const char *name;
    uint32_t family, model, stepping;
    bool virtual_machine, has_aperf;
};

/* Returns false if the CPU has no such instruction. */
bool cpuid_read_identity(struct arena *arena, struct cpuid_identity *identity);
