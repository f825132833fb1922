/*
 * Opens an ELF file with libelf, and finds things in its sections. The file is read and never
 * mapped, since a mapped file that shrinks raises SIGBUS. No section is read past a limit of size.
 */
#pragma once

#include "percore/base/arena.h"
#include "percore/base/libraries/elf.h"

struct section {
    Elf_Scn *handle; /* NULL if there is no such section */
    GElf_Shdr header;
};

struct elf_file {
    Elf *elf; /* NULL if it is no ELF file */
    int fd;
};

/* These take a descriptor, which may be -1, or copy an image. Close the result in any case. */
struct elf_file elf_file_open(int fd);
struct elf_file elf_file_of_image(const void *image, size_t bytes);
void elf_file_close(struct elf_file file);

/* These return the first that fits. */
struct section section_of_type(Elf *elf, uint32_t type);
struct section section_named(Elf *elf, const char *name);
struct section section_at(Elf *elf, size_t index);

/* Returns NULL if the section is missing, empty, cut off or larger than `limit_bytes`. */
Elf_Data *section_data(struct section section, size_t limit_bytes);

/* Returns the file's build id in hexadecimal, or NULL. */
const char *elf_build_id(struct arena *arena, Elf *elf);
