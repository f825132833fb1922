/* `percore record` measures into a recording, and prints no tables. */
#pragma once

#include "cli/options/options.h"

bool record_run(struct options *options, int *status, struct error *error);
