/* Reads which CPUs share a core, a cache, a package and a NUMA node. */
#pragma once

#include "percore/machine/machine.h"

/* Reads the core, cache and package of an online CPU, and marks the CPU as known. */
void topology_place_cpu(struct arena *arena, struct machine *machine, uint32_t number);

/* Gives each online CPU its node, and counts the nodes. */
void topology_read_nodes(struct machine *machine);
