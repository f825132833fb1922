/* Runs `percore report` on several files, whose ranks or hosts become the columns of one table. */
#pragma once

#include "cli/options/options.h"

bool report_merged_run(struct options *options, int *status, struct error *error);
