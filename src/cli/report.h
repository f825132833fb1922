/* `percore report` prints the tables that stat would have printed, from a file. */
#pragma once

#include "cli/options/options.h"

bool report_run(struct options *options, int *status, struct error *error);
