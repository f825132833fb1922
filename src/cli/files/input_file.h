/* What the subcommands that read files have in common. */
#pragma once

#include "cli/options/options.h"

/* Opens a file with the window, groups and labels of the options. */
struct store *input_file_open(const struct options *options, const char *path, struct error *error);

/* The only operand; without one, standard input unless that is a terminal. */
struct store *input_file_open_operand(const struct options *options, struct error *error);
