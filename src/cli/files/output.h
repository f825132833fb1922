/* Where results go: the file of -o, or standard output. A process has one such output. */
#pragma once

#include "cli/options/options.h"

/*
 * Fails if -o cannot be written, or names an input. A plain file is neither made nor emptied until
 * results are flushed to it, so a run that gives none leaves things as they were. A FIFO waits for
 * its reader, so this must come before a monitor takes the signals.
 */
bool output_open(const struct options *options, struct report *report, struct error *error);

/* Earlier results go, even if no new ones follow. Fails if the file has since been read. */
bool output_empty(const struct options *options, struct report *report, struct error *error);

/* Fails if something that was written did not arrive. */
bool output_close(const struct options *options, struct report *report, struct error *error);

/* Closes an output that has had no results. */
void output_abandon(struct report *report);

/* Fails if -o names the input, which may be "-". */
bool output_spares(const struct options *options, const char *input, struct error *error);
