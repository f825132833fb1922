/* libelf reads the symbols of programs. */
#pragma once

#include <gelf.h>

#include "library.h"

/* clang-format off */
#define ELF_FUNCTIONS(X) \
    X(elf_version) X(elf_begin) X(elf_end) X(elf_getdata) X(elf_getscn) X(elf_nextscn) \
    X(elf_getshdrstrndx) X(elf_strptr) X(gelf_getehdr) X(gelf_getphdr) X(gelf_getshdr) \
    X(gelf_getsym) X(gelf_getdyn) X(gelf_getrela) X(gelf_getnote)
/* clang-format on */

struct libelf {
    ELF_FUNCTIONS(LIBRARY_POINTER)
};

/* Loads the library at the first call, and exits with a message if it cannot. */
const struct libelf *libelf(void);
