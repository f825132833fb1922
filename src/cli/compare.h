/* `percore compare` shows what differs between files or commands, and whether it is noise. */
#pragma once

#include "cli/options/options.h"

bool compare_run(struct options *options, int *status, struct error *error);
