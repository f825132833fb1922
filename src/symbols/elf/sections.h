/*
 * Opens an ELF file with libelf, and finds things in its sections. The file is read and never
 * mapped, since a mapped file that shrinks raises SIGBUS. No section is read past a limit of size.
 */
#pragma once

#include <gelf.h>

#include "percore/base/arena.h"

struct section {
    Elf_Scn *handle; /* NULL if there is no such section */
    GElf_Shdr header;
};

/* These return NULL if it is no ELF file. Call elf_end on the result. */
Elf *elf_open_file(int fd);
Elf *elf_open_image(char *image, size_t bytes);

/* Returns the first section after `previous`, which may be NULL, that has a type. */
struct section section_of_type(Elf *elf, Elf_Scn *previous, uint32_t type);
struct section section_named(Elf *elf, const char *name);
struct section section_at(Elf *elf, size_t index);

/* Returns NULL if the section is missing, empty, cut off or larger than `limit_bytes`. */
Elf_Data *section_data(struct section section, size_t limit_bytes);

/* Returns the text at an offset of a string table, or NULL. `strings` may be NULL. */
const char *section_text(const Elf_Data *strings, size_t offset, size_t *length);

/* Returns the file's build id in hexadecimal, or NULL. */
const char *elf_build_id(struct arena *arena, Elf *elf);
