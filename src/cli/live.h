/* Starts the live view. Without a terminal, both subcommands print tables instead. */
#pragma once

#include "cli/options/options.h"

/* `percore` shows the running machine, and afterwards the output that the command made. */
bool live_run(struct options *options, int *status, struct error *error);

/* `percore view` shows a file. */
bool view_run(struct options *options, int *status, struct error *error);
