/* The functions of one file, sorted by address. Their names are demangled when first found. */
#pragma once

#include <stdint.h>

#include "percore/symbols/function.h"

#define STUB_SUFFIX "@plt"
#define SYMBOL_IS_FOUND (UINT32_C(1) << 31)

enum {
    SYMBOL_LIMIT_BYTES = 256 << 20, /* for the symbols of one file, and again for their names */
};

struct symbol {
    uint64_t address;
    uint32_t bytes;
    uint32_t name; /* an offset into `names`; or SYMBOL_IS_FOUND, and an index into `found` */
};

/* A zeroed table is empty. */
struct symbol_table {
    struct symbol *symbols;
    size_t count;
    char *names;
    size_t name_bytes, name_capacity;

    struct function *found;
    size_t found_count;
    struct arena arena;
    bool has_hostile_names; /* The demangler did not finish one, and is not given any more. */
};

void symbol_table_free(struct symbol_table *table);

/* Returns room for names, with a NUL after it, and gives its offset; or NULL past the limit. */
char *symbol_table_make_room(struct symbol_table *table, size_t bytes, uint32_t *offset);
bool symbol_table_add_name(struct symbol_table *table, const char *name, uint32_t *offset);

/* Fails past SYMBOL_LIMIT_BYTES. Sort the table before the next search. */
bool symbol_table_add(struct symbol_table *table, struct symbol symbol);

/* Of the names for one address, it keeps the one that a programmer would write. */
void symbol_table_sort(struct symbol_table *table);

/* Returns the symbol whose size covers an address, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* `file` must be the same in each call. After the first, no symbol may be added. */
struct function symbol_table_function(struct symbol_table *table, const struct symbol *symbol,
                                      const char *file);

size_t symbol_table_bytes(const struct symbol_table *table);
