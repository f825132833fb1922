/* Runs as likwid-perfctr would: in user mode, with pinned threads, and with groups in turns. */
#pragma once

#include "arguments.h"

/* The results are those of a subcommand's `run`. */
bool likwid_run(struct likwid_options *options, int *status, struct error *error);
