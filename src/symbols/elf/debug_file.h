/* Finds the symbols that were stripped from a file. Nothing is ever fetched from a server. */
#pragma once

#include "sections.h"

/* Where a file lies. */
struct file_place {
    const char *root; /* that of its process, such as "/proc/12/root"; or "" */
    const char *path; /* within that root */
};

/* Opens the debug file that belongs to a file, by its build id or its .gnu_debuglink. */
struct elf_file debug_file_open(Elf *elf, struct file_place place);

/* Opens the ELF image that is packed in .gnu_debugdata, which is called MiniDebugInfo. */
struct elf_file debug_image_open(Elf *elf);
