/* Helps with a word that percore does not take: one from another tool, or a mistyped one. */
#pragma once

#include "options.h"

/*
 * If another tool has this option or subcommand, adds what to use in its place to the error, and
 * returns true.
 */
bool habits_advise(const char *name, uint32_t subcommands, struct error *error);

/* Prints a note if an option was taken, but its value suggests that perf's option was meant. */
void habits_warn(const char *spelling, const char *value);

/* Works like suggestion_offer, but ignores a candidate that is too far off to have been meant. */
void habits_offer(struct suggestion *suggestion, const char *candidate);
