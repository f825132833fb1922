#include "percore/symbols/elf/needed.h"

#include "percore/base/text.h"
#include "sections.h"

enum {
    DYNAMIC_LIMIT_BYTES = 1 << 16,
    NAMES_LIMIT_BYTES = 1 << 24,
};

bool elf_needs_library(int fd, const char *prefix)
{
    const struct elf_file file = elf_file_open(fd);
    const struct section dynamic =
        file.elf ? section_of_type(file.elf, SHT_DYNAMIC) : (struct section){0};
    Elf_Data *const entries = section_data(dynamic, DYNAMIC_LIMIT_BYTES);
    const bool has_names =
        entries && section_data(section_at(file.elf, dynamic.header.sh_link), NAMES_LIMIT_BYTES);
    bool is_needed = false;
    GElf_Dyn entry;

    for (int i = 0; has_names && libelf()->gelf_getdyn(entries, i, &entry); i++)
        is_needed |=
            entry.d_tag == DT_NEEDED &&
            text_starts_with(
                libelf()->elf_strptr(file.elf, dynamic.header.sh_link, entry.d_un.d_val) ?: "",
                prefix);
    elf_file_close(file);
    return is_needed;
}
