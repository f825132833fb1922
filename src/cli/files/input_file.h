/* Opens the files that report, view and compare read. */
#pragma once

#include "cli/options/options.h"

/* Opens a file with the options' window, groups and labels. Fails if -o would overwrite it. */
struct store *input_file_open(const struct options *options, const char *path, struct error *error);

/* Opens the single operand, or else standard input if that is not a terminal. */
struct store *input_file_open_operand(const struct options *options, struct error *error);
