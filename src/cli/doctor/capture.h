/* `percore doctor --capture` saves a tree for --sysroot, which names no host and no user. */
#pragma once

#include "percore/base/error.h"

/* Copies the files that percore reads into a new or empty directory. */
bool doctor_capture(const char *directory, size_t *file_count, struct error *error);
