/* Finds the symbols that were stripped from a file. Nothing is ever fetched from a server. */
#pragma once

#include "sections.h"

/* Where a file lies. */
struct file_place {
    const char *root; /* that of its process, such as "/proc/12/root"; or "" */
    const char *path; /* within that root */
};

/* Opens the debug file that belongs to a file, by build id or .gnu_debuglink. Else returns -1. */
int debug_file_open(Elf *elf, struct file_place place);

/* Unpacks the ELF image in .gnu_debugdata, called MiniDebugInfo. Returns NULL or memory to free. */
char *debug_image_unpack(Elf *elf, size_t *bytes);
