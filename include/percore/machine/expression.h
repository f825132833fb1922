/* The CPU expressions of -c and -C. */
#pragma once

#include "percore/base/cpuset.h"
#include "percore/machine/machine.h"

/* The CPUs in the order given. One that does not exist or is named twice is an error. */
bool cpu_expression_parse(struct arena *arena, const struct machine *machine, const char *text,
                          struct cpu_list *list, struct error *error);
