/* Parses percore's command line by the table of options, and prints the options' help. */
#pragma once

#include "options.h"

/* argv[0] is skipped. */
bool options_parse(struct options *options, const struct subcommand *subcommand, int argc,
                   char **argv, struct error *error);

void options_print_help(enum subcommand_bit subcommand);
