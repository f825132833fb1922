/* What the subcommands that measure have in common. */
#pragma once

#include "options.h"

struct measuring {
    const struct options *options;
    struct monitor *monitor; /* NULL where only tables of a file are written */
    const struct history *history;
    struct report report;
    const char *destination; /* for messages */
};

/* Completes options->monitor with the command and the groups; the default may be NULL. */
bool measuring_check(struct options *options, const struct group *default_group,
                     struct error *error);

/* Opens the counters and the output, in that order so that bad input costs no file, and starts. */
bool measuring_start(struct measuring *measuring, const struct options *options,
                     struct error *error);

/* Writes each group's table of a window; with `from` NULL, of the whole run. */
void measuring_write(struct measuring *measuring, const struct snapshot *from,
                     const struct snapshot *to);
void measuring_write_summary(struct measuring *measuring);

/* Waits for the command, closes everything and returns the exit status. */
int measuring_end(struct measuring *measuring, struct error *error);
