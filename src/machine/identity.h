/* Which CPU model this is. */
#pragma once

#include "percore/machine/machine.h"

/* Fills in the name, vendor, family, model, stepping and virtual_machine. */
void identity_read(struct arena *arena, struct machine *machine);

/* A core type's key, from one of its CPUs. */
const char *identity_key(struct arena *arena, const struct machine *machine, uint32_t cpu);
