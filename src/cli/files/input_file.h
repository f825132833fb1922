/* What the subcommands that read files have in common. */
#pragma once

#include "cli/options/options.h"

/* Opens a file with the window, groups and labels of the options. */
struct store *reading_open(const struct options *options, const char *path, struct error *error);

/* The only operand; without one, standard input unless that is a terminal. */
struct store *reading_open_only(const struct options *options, struct error *error);
