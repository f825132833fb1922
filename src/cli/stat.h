/* `percore stat` measures and prints tables: of the whole run, each interval, or several runs. */
#pragma once

#include "cli/options/options.h"

bool stat_run(struct options *options, int *status, struct error *error);
