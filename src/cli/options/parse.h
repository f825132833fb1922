/* Parses percore's command line by the table of options. */
#pragma once

#include "options.h"

/* argv[0] is skipped. */
bool options_parse(struct options *options, const struct subcommand *subcommand, int argc,
                   char **argv, struct error *error);
