/* Sorts the CPUs into core types, such as the P-cores and E-cores of a hybrid. */
#pragma once

#include "percore/machine/machine.h"

/* Gives each of these online CPUs its type. New types follow the earlier ones, fastest first. */
void core_types_assign(struct arena *arena, struct machine *machine, const struct cpuset *cpus);
