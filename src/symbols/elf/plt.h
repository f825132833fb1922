/* Names the stubs through which a file calls other files' functions. They have no symbols. */
#pragma once

#include "sections.h"
#include "symbols/symbol_list.h"

/* Where the names of .dynsym lie among those of a list. */
struct name_span {
    uint32_t offset, bytes;
};

/* Adds a symbol for each stub, on x86-64 and arm64. The list is sorted before and after. */
void plt_add_stubs(Elf *elf, struct name_span dynamic_names, struct symbol_list *symbols);
