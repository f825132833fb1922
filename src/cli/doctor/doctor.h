/* `percore doctor` prints what can be measured here, and can save the machine's files. */
#pragma once

#include "cli/options/options.h"

bool doctor_run(struct options *options, int *status, struct error *error);
