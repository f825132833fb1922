/* `percore list cpus` prints the CPUs of an expression, or the topology that expressions use. */
#pragma once

#include "listing.h"

bool list_cpus(const struct listing *listing, struct error *error);
