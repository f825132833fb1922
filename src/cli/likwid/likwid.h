/* Runs as likwid-perfctr would: in user mode, with pinned threads, and with groups in turns. */
#pragma once

#include "arguments.h"

/* Returns, and sets `status`, as `run` in struct subcommand does. */
bool likwid_run(struct likwid_options *options, int *status, struct error *error);
