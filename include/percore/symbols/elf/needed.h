/* Tells which shared libraries a program is linked against. */
#pragma once

#include <stdbool.h>

/* Whether the ELF file needs a library whose name starts with `prefix`. It closes `fd`. */
bool elf_needs_library(int fd, const char *prefix);
