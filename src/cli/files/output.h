/* Writes results to the file of -o, or to standard output. A process has one such output. */
#pragma once

#include "cli/options/options.h"

/*
 * Checks -o and expands its % codes. Its extension sets the format unless --format does. It also
 * checks the options that say what is written.
 */
bool output_prepare(struct options *options, struct error *error);

/*
 * Fails if -o cannot be written, or names an input. A regular file is not created or truncated
 * until results are flushed to it, so a run without results changes nothing. Opening a FIFO waits
 * for its reader, so call this before a monitor takes over the signals.
 */
bool output_open(const struct options *options, struct report *report, struct error *error);

/* Discards the file's old content even if no results follow. Fails if it was read as an input. */
bool output_truncate(const struct options *options, struct error *error);

/* Closes the report's stream, if it has one. Fails if something that was written did not arrive. */
bool output_close(const struct options *options, struct report *report, struct error *error);
