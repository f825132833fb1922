/* The kinds of core that a machine has. */
#pragma once

#include "percore/machine/machine.h"

/* Gives each of these online CPUs its type. New types follow the earlier ones, strongest first. */
void core_types_assign(struct arena *arena, struct machine *machine, const struct cpuset *cpus);
