/* Names the stubs through which a file calls other files' functions. They have no symbols. */
#pragma once

#include "sections.h"
#include "symbols/symbol_table.h"

/* Adds "NAME@plt" for each stub, on x86-64 and arm64. The table is sorted before and after. */
void plt_add_stubs(struct elf_file file, struct symbol_table *table);
