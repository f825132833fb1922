#include "symbol_table.h"

#include <string.h>
#include <sys/param.h>

#include "demangle.h"
#include "percore/base/heap.h"
#include "percore/base/text.h"

enum {
    /* Assembly code may have symbols within a function. The search looks back past this many. */
    MOST_INNER_SYMBOLS = 8,
    COMPARED_NAME_BYTES = 128,
    DIGIT_BITS = 9,
    DIGIT_COUNT = 1 << DIGIT_BITS,
};

void symbol_table_free(struct symbol_table *table)
{
    free(table->symbols);
    free(table->names);
    free(table->found);
    arena_free(&table->arena);
    *table = (struct symbol_table){0};
}

char *symbol_table_make_room(struct symbol_table *table, size_t bytes, uint32_t *offset)
{
    if (bytes >= SYMBOL_LIMIT_BYTES - table->name_bytes)
        return NULL;
    if (table->name_bytes + bytes >= table->name_capacity) {
        table->name_capacity = 2 * table->name_bytes + bytes + 1;
        table->names = must_have(realloc(table->names, table->name_capacity));
    }
    *offset = (uint32_t)table->name_bytes;
    table->name_bytes += bytes + 1;
    table->names[*offset + bytes] = '\0';
    return table->names + *offset;
}

bool symbol_table_add_name(struct symbol_table *table, const char *name, uint32_t *offset)
{
    const size_t bytes = strlen(name);
    char *const room = symbol_table_make_room(table, bytes, offset);

    return room && memcpy(room, name, bytes);
}

bool symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
    if (table->count >= SYMBOL_LIMIT_BYTES / sizeof(symbol))
        return false;
    *HEAP_PUSH(table->symbols, table->count) = symbol;
    return true;
}

/* The lowest wins, as `free` does over `cfree` and `__libc_free`. */
static size_t oddity_of(const char *name)
{
    size_t underscores = 0, length = 0;

    while (underscores < COMPARED_NAME_BYTES && name[underscores] == '_')
        underscores++;
    while (length < COMPARED_NAME_BYTES && name[length] && name[length] != '@')
        length++;
    /* glibc gives its functions such a second name for its own calls. */
    if (text_starts_with(name, "__GI_"))
        underscores = COMPARED_NAME_BYTES;
    return underscores * (COMPARED_NAME_BYTES + 1) + length;
}

static bool is_better_alias(const char *names, const struct symbol *a, const struct symbol *b)
{
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes;

    const size_t a_oddity = oddity_of(names + a->name), b_oddity = oddity_of(names + b->name);

    if (a_oddity != b_oddity)
        return a_oddity < b_oddity;
    return strncmp(names + a->name, names + b->name, COMPARED_NAME_BYTES) < 0;
}

/* Returns the bits in which the addresses differ, or 0 if they are in order already. */
static uint64_t unsorted_bits(const struct symbol_table *table)
{
    uint64_t bits = 0;
    bool is_sorted = true;

    for (size_t i = 1; i < table->count; i++) {
        bits |= table->symbols[i].address ^ table->symbols[0].address;
        is_sorted &= table->symbols[i - 1].address <= table->symbols[i].address;
    }
    return is_sorted ? 0 : bits;
}

/* This is a radix sort. With qsort, sorting took most of the time of loading a large library. */
static void sort_by_address(struct symbol_table *table)
{
    const uint64_t bits = unsorted_bits(table);
    struct symbol *const spare = bits ? must_have(malloc(table->count * sizeof(*spare))) : NULL;

    for (unsigned shift = 0; shift < 64 && bits >> shift; shift += DIGIT_BITS) {
        uint32_t starts[DIGIT_COUNT + 1] = {0};

        for (size_t i = 0; i < table->count; i++)
            starts[(table->symbols[i].address >> shift) % DIGIT_COUNT + 1]++;
        for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < table->count; i++)
            spare[starts[(table->symbols[i].address >> shift) % DIGIT_COUNT]++] = table->symbols[i];
        memcpy(table->symbols, spare, table->count * sizeof(*spare));
    }
    free(spare);
}

void symbol_table_sort(struct symbol_table *table)
{
    struct symbol *const symbols = table->symbols;
    size_t kept = 0;

    sort_by_address(table);
    for (size_t i = 0; i < table->count; i++) {
        if (!kept || symbols[i].address != symbols[kept - 1].address)
            symbols[kept++] = symbols[i];
        else if (is_better_alias(table->names, &symbols[i], &symbols[kept - 1]))
            symbols[kept - 1] = symbols[i];
    }
    table->count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    size_t after = 0;

    for (size_t high = table->count; after < high;) {
        const size_t middle = after + (high - after) / 2;

        if (table->symbols[middle].address <= address)
            after = middle + 1;
        else
            high = middle;
    }
    for (size_t back = 1; back <= MIN(after, MOST_INNER_SYMBOLS + 1); back++) {
        const struct symbol *const symbol = &table->symbols[after - back];

        if (address - symbol->address < symbol->bytes)
            return symbol;
    }
    return NULL;
}

static const char *demangled(struct symbol_table *table, const char *symbol, bool with_parameters,
                             const char *suffix)
{
    char name[NAME_LIMIT_BYTES];
    const enum demangling outcome =
        table->has_hostile_names ? NOT_MANGLED : demangle(symbol, with_parameters, name);

    table->has_hostile_names |= outcome == DEMANGLING_TIMED_OUT;
    return arena_printf(&table->arena, "%s%s", outcome == DEMANGLED ? name : symbol, suffix);
}

static struct function describe(struct symbol_table *table, const char *stored, const char *file)
{
    char symbol[NAME_LIMIT_BYTES] = {0};

    memcpy(symbol, stored, strnlen(stored, sizeof(symbol) - 1));

    /* What follows an at sign is the symbol's version, unless it marks a stub. */
    char *const at_sign = strchrnul(symbol + 1, '@');
    const char *const suffix = strcmp(at_sign, STUB_SUFFIX) == 0 ? STUB_SUFFIX : "";

    *at_sign = '\0';

    const char *const name = demangled(table, symbol, false, suffix);
    const char *const signature =
        strcmp(name, symbol) == 0 ? name : demangled(table, symbol, true, suffix);

    return function_named(name, file, strcmp(name, signature) ? signature : "");
}

struct function symbol_table_function(struct symbol_table *table, const struct symbol *symbol,
                                      const char *file)
{
    struct symbol *const own = &table->symbols[symbol - table->symbols];

    if (!(own->name & SYMBOL_IS_FOUND)) {
        *HEAP_PUSH(table->found, table->found_count) =
            describe(table, table->names + own->name, file);
        own->name = SYMBOL_IS_FOUND | (uint32_t)(table->found_count - 1);
    }
    return table->found[own->name & ~SYMBOL_IS_FOUND];
}

size_t symbol_table_bytes(const struct symbol_table *table)
{
    return table->count * sizeof(*table->symbols) + table->name_bytes;
}
