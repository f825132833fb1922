/* Prints the lists of likwid-perfctr's -a, -H, -e, -E and -i. */
#pragma once

#include "arguments.h"

/* Does any task but LIKWID_MEASURE. */
bool likwid_list(const struct likwid_options *options, const struct machine *machine,
                 struct error *error);
