/* Prints the marked regions of a run as `likwid-perfctr -m` does. */
#pragma once

#include "percore/snapshot/history.h"
#include "tables.h"

/*
 * `whole` has each group's totals of the whole run, from which constants such as the clock's rate
 * come. Fails if no call of a region has ended.
 */
bool likwid_write_regions(const struct likwid_output *output, const struct history *history,
                          const struct likwid_totals *whole, size_t group_count,
                          struct error *error);
