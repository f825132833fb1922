/* Finds the vendor, model and name of the CPU. */
#pragma once

#include "percore/machine/machine.h"

/* Sets the machine's name, vendor, family, model, stepping, virtual_machine and has_aperf. On Arm
 * it sets only the vendor, and identity_name_core_types sets the name. */
void identity_read(struct arena *arena, struct machine *machine);

/* Returns the `key` of the core type that this CPU has. */
const char *identity_key(struct arena *arena, const struct machine *machine, uint32_t cpu);

/* Returns an Arm CPU's MIDR without its variant and revision, or 0 on other machines. */
int64_t identity_midr(uint32_t cpu);

/* Names an Arm machine after its core types, because Arm's chips report no brand. */
void identity_name_core_types(struct arena *arena, struct machine *machine);
