/*
 * Makes `compare FILE --run COMMAND` measure as the file was measured, unless options say
 * otherwise.
 */
#pragma once

#include "cli/options/options.h"

/* Takes the groups, the scope, the mode and the region from the file's first run. */
bool baseline_settings_adopt(struct options *options, const struct store *store,
                             struct error *error);
