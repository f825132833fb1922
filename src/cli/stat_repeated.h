/* `percore stat -r` runs the command several times, then prints the means and their spread. */
#pragma once

#include "cli/options/options.h"

bool stat_repeated_run(struct options *options, int *status, struct error *error);
