/* Parses the INI files of settings and themes, through inih. */
#pragma once

#include "percore/base/error.h"

enum {
    INI_LIMIT_BYTES = 65536,
};

typedef bool ini_entry_reader(void *context, const char *key, const char *value,
                              struct error *error);

/* Keys must be in `section`, or before the first section. An error starts with "PATH:LINE: ". */
bool ini_read(const char *path, const char *text, const char *section, ini_entry_reader *read,
              void *context, struct error *error);
