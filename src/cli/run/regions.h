/* Tells the user what went wrong with the marked regions of a run. */
#pragma once

#include "cli/options/options.h"

/*
 * If regions are asked for, warns of misused markers, and fails with `status` unless the run has a
 * finished call of them. `subject` is "the command", or the name of a file.
 */
bool regions_check(const struct options *options, const struct history *history,
                   const char *subject, enum status status, struct error *error);

/* Warns, unless the same sentence is about to stand under a table on the same terminal. */
void note_beside_tables(const struct options *options, const char *sentence);
