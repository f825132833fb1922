/*
 * Gives the constants of vendors' formulas their values. Vendors apply a formula to the whole
 * machine, but percore to each column. So a number of CPUs or packages is that of the column.
 */
#pragma once

#include "event_names.h"
#include "percore/group/formula.h"

/* The TSC's ticks on one CPU, during the window. */
#define TICKS_OF_A_CPU "time/inverseClock"

/* Returns the value of a constant in either layout, or NULL if it is not known. */
const struct formula *constant_value(const struct event_naming *naming, const char *name);

/* Does what perf's strcmp_cpuid_str does: whether an Arm core is this one, or a later revision. */
bool constant_is_core(const struct event_naming *naming, const char *midr);
