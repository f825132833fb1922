/* Keeps -o and recordings off the files that the same run needs. Files are compared by inode. */
#pragma once

#include "cli/options/options.h"

/* Fails if an output is this input, which may be "-". */
bool overwrite_check_input(const struct options *options, const char *input, struct error *error);

/* Fails if an output is the measured command's program, an argument or its standard input. */
bool overwrite_check_command(const struct options *options, struct error *error);

/* Fails if an output is a group file, event list or settings file that has been read. */
bool overwrite_check_texts(const struct options *options, struct error *error);

/* Fails if the tables would go into the recording. Call it once the recording is open. */
bool overwrite_check_recording(const struct options *options, struct error *error);
