/* `percore stat --format prometheus -o FILE` replaces the file after every interval. */
#pragma once

#include "cli/options/options.h"

bool prometheus_file_run(struct options *options, int *status, struct error *error);
