/*
 * Neither -o nor a recording may be written over a file that the same command needs. Files are told
 * by their inode, so links and other spellings make no difference.
 */
#pragma once

#include "cli/options/options.h"

/* Fails if one of them is this input, which may be "-". */
bool overwrite_check_input(const struct options *options, const char *input, struct error *error);

/* The same for a measured command's program, arguments and standard input. */
bool overwrite_check_command(const struct options *options, struct error *error);

/* The same for the group files, event lists and settings that have been read so far. */
bool overwrite_check_texts(const struct options *options, struct error *error);

/* Fails if the tables would go into the recording, which has been opened. */
bool overwrite_check_recording(const struct options *options, struct error *error);
