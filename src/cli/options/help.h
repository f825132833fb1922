/* Prints the help from the tables of subcommands and options. It fits 80 columns. */
#pragma once

#include "options.h"

/* --likwid is no subcommand, but `percore help` knows it by this name. */
#define LIKWID_HELP_NAME "likwid"
#define LIKWID_PURPOSE "take the options of likwid-perfctr, and print as it does"

/* Lists the subcommands, and the options of the first, which is the live view. */
void help_print_overview(const struct subcommand *subcommands, size_t count);

void help_print_subcommand(const struct subcommand *subcommand);
void help_print_examples(const struct example examples[EXAMPLE_COUNT]);
