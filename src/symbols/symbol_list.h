/* The symbols of a file while it is being read, in any order and with their names as they came. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SYMBOL_LIMIT_BYTES = 256 << 20, /* for the symbols of one file, and again for their names */
};

struct listed_symbol {
    uint64_t address;
    uint32_t bytes;
    uint32_t name : 31; /* an offset into `names` */
    bool is_stub : 1;   /* It only jumps to the function of that name. */
};

/* A zeroed list is empty. */
struct symbol_list {
    struct listed_symbol *symbols;
    size_t count;
    char *names;
    size_t name_bytes, name_capacity;
};

void symbol_list_free(struct symbol_list *list);

/* Returns room for names, with a NUL after it, and gives its offset; or NULL past the limit. */
char *symbol_list_make_room(struct symbol_list *list, size_t bytes, uint32_t *offset);

/* These drop a symbol that is past the limit. */
void symbol_list_add(struct symbol_list *list, uint64_t address, uint32_t bytes, uint32_t name,
                     bool is_stub);
void symbol_list_add_named(struct symbol_list *list, uint64_t address, uint32_t bytes,
                           const char *name);

/* Sorts by address. Of the names for one address, it keeps the one that a programmer would write.
 */
void symbol_list_sort(struct symbol_list *list);

/* Returns the symbol of a sorted list that starts at an address, or NULL. */
const struct listed_symbol *symbol_list_at(const struct symbol_list *list, uint64_t address);
