#include "sections.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "percore/base/file.h"

enum {
    SECTION_NAMES_LIMIT_BYTES = 16 << 20,
    NOTES_LIMIT_BYTES = 4096,
    BUILD_ID_LIMIT_BYTES = 64,
};

union elf_header {
    Elf32_Ehdr narrow;
    Elf64_Ehdr wide;
};

/*
 * Only an object file needs more sections or segments than the header can state. libelf allocates
 * for each at once, and a sparse file may claim billions.
 */
static bool has_plain_counts(const union elf_header *header)
{
    if (header->wide.e_ident[EI_CLASS] == ELFCLASS32)
        return (header->narrow.e_shnum || !header->narrow.e_shoff) &&
               header->narrow.e_phnum != PN_XNUM;
    return (header->wide.e_shnum || !header->wide.e_shoff) && header->wide.e_phnum != PN_XNUM;
}

struct elf_file elf_file_open(int fd)
{
    union elf_header header;
    const bool may_open = fd >= 0 && file_read_at(fd, &header, sizeof(header), 0) &&
                          memcmp(header.wide.e_ident, ELFMAG, SELFMAG) == 0 &&
                          has_plain_counts(&header) && libelf()->elf_version(EV_CURRENT) != EV_NONE;

    return (struct elf_file){may_open ? libelf()->elf_begin(fd, ELF_C_READ, NULL) : NULL, fd};
}

struct elf_file elf_file_of_image(const void *image, size_t bytes)
{
    const int fd = memfd_create("image", MFD_CLOEXEC);

    return fd >= 0 && file_write(fd, image, bytes) ? elf_file_open(fd)
                                                   : (struct elf_file){NULL, fd};
}

void elf_file_close(struct elf_file file)
{
    if (file.elf)
        libelf()->elf_end(file.elf);
    if (file.fd >= 0)
        close(file.fd);
}

static struct section section_of(Elf_Scn *handle)
{
    struct section section = {.handle = handle};

    return handle && libelf()->gelf_getshdr(handle, &section.header) ? section
                                                                     : (struct section){0};
}

struct section section_at(Elf *elf, size_t index)
{
    return section_of(libelf()->elf_getscn(elf, index));
}

struct section section_of_type(Elf *elf, uint32_t type)
{
    struct section section = section_of(libelf()->elf_nextscn(elf, NULL));

    while (section.handle && section.header.sh_type != type)
        section = section_of(libelf()->elf_nextscn(elf, section.handle));
    return section;
}

Elf_Data *section_data(struct section section, size_t limit_bytes)
{
    Elf_Data *const data = section.handle && section.header.sh_size <= limit_bytes &&
                                   !(section.header.sh_flags & SHF_COMPRESSED)
                               ? libelf()->elf_getdata(section.handle, NULL)
                               : NULL;

    return data && data->d_buf && data->d_size ? data : NULL;
}

struct section section_named(Elf *elf, const char *name)
{
    size_t index = 0;
    const size_t bytes = strlen(name) + 1;
    const Elf_Data *const names =
        libelf()->elf_getshdrstrndx(elf, &index) == 0
            ? section_data(section_at(elf, index), SECTION_NAMES_LIMIT_BYTES)
            : NULL;
    struct section section = section_of(names ? libelf()->elf_nextscn(elf, NULL) : NULL);

    while (section.handle &&
           (section.header.sh_name + bytes > names->d_size ||
            memcmp((const char *)names->d_buf + section.header.sh_name, name, bytes) != 0))
        section = section_of(libelf()->elf_nextscn(elf, section.handle));
    return section;
}

const char *elf_build_id(struct arena *arena, Elf *elf)
{
    Elf_Data *const data =
        section_data(section_named(elf, ".note.gnu.build-id"), NOTES_LIMIT_BYTES);
    size_t name_offset, id_offset;
    GElf_Nhdr note;

    if (!data || !libelf()->gelf_getnote(data, 0, &note, &name_offset, &id_offset) ||
        note.n_type != NT_GNU_BUILD_ID || note.n_descsz < 2 || note.n_descsz > BUILD_ID_LIMIT_BYTES)
        return NULL;

    char *const text = ARENA_NEW(arena, char, 2 * (size_t)note.n_descsz + 1);

    for (size_t i = 0; i < note.n_descsz; i++)
        snprintf(text + 2 * i, sizeof("ff"), "%02x", ((const uint8_t *)data->d_buf)[id_offset + i]);
    return text;
}
