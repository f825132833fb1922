/* Which CPU model this is. */
#pragma once

#include "percore/machine/machine.h"

/* Fills in the name, vendor, family, model, stepping, virtual_machine and has_aperf. */
void identity_read(struct arena *arena, struct machine *machine);

/* A core type's key, from one of its CPUs. */
const char *identity_key(struct arena *arena, const struct machine *machine, uint32_t cpu);

/* An Arm CPU's MIDR without its revision; 0 on other machines. */
int64_t identity_midr(uint32_t cpu);

/* Arm's chips tell no brand, so they are named after their core types. */
void identity_name_core_types(struct arena *arena, struct machine *machine);
