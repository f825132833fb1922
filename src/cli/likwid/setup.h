/* Works out what LIKWID's groups, CPU lists and banner mean on this machine. */
#pragma once

#include "arguments.h"
#include "tables.h"

/* Resolves a value of -g: an event string, a file, one of LIKWID's groups, or one of percore's. */
const struct group *likwid_find_group(struct arena *arena, const struct machine *machine,
                                      const char *text, struct error *error);

/* Reads -c or -C as LIKWID does, and returns the CPUs as a list of plain numbers. */
const char *likwid_choose_cpus(const struct likwid_options *options, const struct machine *whole,
                               struct error *error);

/* Names the CPU and measures its nominal clock. The result writes to standard output. */
struct likwid_output likwid_describe_cpu(const struct machine *machine);
