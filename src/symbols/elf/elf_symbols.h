/* The functions of one program or library, found by their offset in the file. */
#pragma once

#include "debug_file.h"
#include "symbols/symbol_table.h"

struct segment {
    uint64_t file_offset, bytes, address;
};

/* A zeroed one is empty. */
struct elf_symbols {
    struct symbol_table table;
    struct segment *segments;
    size_t segment_count;
    const char *reason; /* why code that no symbol covers has no name */
};

/* Loads what can be had, which is only a reason for a file that libelf refused. */
void elf_symbols_load(struct elf_symbols *symbols, struct elf_file file, struct file_place place);
void elf_symbols_free(struct elf_symbols *symbols);

/* `file` must be the same in each call. */
struct function elf_symbols_find(struct elf_symbols *symbols, uint64_t file_offset,
                                 const char *file);
