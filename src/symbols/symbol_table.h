/*
 * The functions of one file, in the order of their addresses. Names make up most of percore's
 * memory, and few are ever needed. So each is stored as what it adds to the name before it, and is
 * unpacked and demangled when it is first found.
 */
#pragma once

#include "demangle.h"
#include "percore/base/varint.h"
#include "symbol_list.h"

/* A zeroed table is empty. */
struct symbol_table {
    uint64_t first_address;
    struct symbol *symbols;
    size_t count;
    struct byte_buffer names;
    size_t *restarts; /* Every so many names, one is stored whole at such an offset. */
    size_t restart_count;

    struct found_symbol *found;
    size_t found_count;
    struct demangler demangler;
};

void symbol_table_free(struct symbol_table *table);

/* Adds the symbols of a sorted list. It drops any that is not after all of the table's. */
void symbol_table_append(struct symbol_table *table, const struct symbol_list *list);

/*
 * Finds the function whose size covers an address, and gives its start. Else it returns NULL.
 * `file` must be the same in each call, and the result lasts until the next.
 */
const struct function *symbol_table_find(struct symbol_table *table, uint64_t address,
                                         const char *file, uint64_t *start);

size_t symbol_table_bytes(const struct symbol_table *table);
