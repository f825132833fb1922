#include "symbol_table.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"

#define STUB_SUFFIX "@plt"
#define IS_FOUND (UINT32_C(1) << 31)

enum {
    NAMES_PER_RESTART = 64,
    MOST_SHARED_BYTES = UINT8_MAX >> 1,
    /* Assembly code may have symbols within a function. The search looks back past this many. */
    MOST_INNER_SYMBOLS = 8,
};

struct symbol {
    uint32_t offset; /* from the table's first address */
    uint32_t bytes;  /* or IS_FOUND, and an index into `found` */
};

struct found_symbol {
    uint32_t bytes;
    struct function function;
};

void symbol_table_free(struct symbol_table *table)
{
    free(table->symbols);
    free(table->names.at);
    free(table->restarts);
    free(table->found);
    arena_free(&table->demangler.arena);
    *table = (struct symbol_table){0};
}

/*
 * A name is a byte with the length that it shares with the one before and whether it is a stub, and
 * then the rest with its NUL.
 */
static void put_name(struct symbol_table *table, const char *name, const char *before, bool is_stub)
{
    size_t shared = 0;

    if (table->count % NAMES_PER_RESTART == 0) {
        *HEAP_PUSH(table->restarts, table->restart_count) = table->names.count;
        before = "";
    }
    while (shared < MOST_SHARED_BYTES && name[shared] && name[shared] == before[shared])
        shared++;

    const size_t length = strnlen(name + shared, NAME_LIMIT_BYTES - 1 - shared);
    uint8_t *const room = byte_buffer_reserve(&table->names, length + 2);

    room[0] = (uint8_t)(shared << 1 | is_stub);
    *(char *)mempcpy(room + 1, name + shared, length) = '\0';
    table->names.count += length + 2;
}

/* Returns whether the symbol is a stub. */
static bool take_name(const struct symbol_table *table, size_t index, char name[NAME_LIMIT_BYTES])
{
    const uint8_t *next = table->names.at + table->restarts[index / NAMES_PER_RESTART];
    uint8_t head = 0;

    for (size_t i = 0; i <= index % NAMES_PER_RESTART; i++) {
        const size_t bytes = strlen((const char *)next + 1) + 1;

        head = *next;
        memcpy(name + (head >> 1), next + 1, bytes);
        next += 1 + bytes;
    }
    return head & 1;
}

void symbol_table_append(struct symbol_table *table, const struct symbol_list *list)
{
    const char *before = "";

    for (size_t i = 0; i < list->count && table->names.count < SYMBOL_LIMIT_BYTES; i++) {
        const struct listed_symbol *const it = &list->symbols[i];

        if (!table->count)
            table->first_address = it->address;

        const uint64_t offset = it->address - table->first_address;

        if (offset > UINT32_MAX || it->bytes >= IS_FOUND ||
            (table->count && offset <= table->symbols[table->count - 1].offset))
            continue;
        put_name(table, list->names + it->name, before, it->is_stub);
        before = list->names + it->name;
        *HEAP_PUSH(table->symbols, table->count) = (struct symbol){(uint32_t)offset, it->bytes};
    }
}

static struct function describe(struct symbol_table *table, size_t index, const char *file)
{
    char symbol[NAME_LIMIT_BYTES] = "";
    const char *const suffix = take_name(table, index, symbol) ? STUB_SUFFIX : "";

    /* What follows an at sign is the symbol's version. */
    if (*symbol)
        *strchrnul(symbol + 1, '@') = '\0';
    return demangler_describe(&table->demangler, symbol, suffix, file);
}

/* Returns how many symbols start at or before an offset. */
static size_t count_until(const struct symbol_table *table, uint64_t offset)
{
    size_t low = 0;

    for (size_t high = table->count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (table->symbols[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct function *symbol_table_find(struct symbol_table *table, uint64_t address,
                                         const char *file, uint64_t *start)
{
    const uint64_t offset = address - table->first_address;
    const size_t after = count_until(table, offset);

    for (size_t index = after; index-- > after - MIN(after, MOST_INNER_SYMBOLS + 1);) {
        struct symbol *const symbol = &table->symbols[index];
        const bool is_found = symbol->bytes & IS_FOUND;

        if (offset - symbol->offset >=
            (is_found ? table->found[symbol->bytes - IS_FOUND].bytes : symbol->bytes))
            continue;
        if (!is_found) {
            *HEAP_PUSH(table->found, table->found_count) =
                (struct found_symbol){symbol->bytes, describe(table, index, file)};
            symbol->bytes = IS_FOUND + (uint32_t)table->found_count - 1;
        }
        *start = table->first_address + symbol->offset;
        return &table->found[symbol->bytes - IS_FOUND].function;
    }
    return NULL;
}

size_t symbol_table_bytes(const struct symbol_table *table)
{
    return table->count * sizeof(*table->symbols) + table->names.count;
}
