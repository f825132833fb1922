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
};

void symbol_table_free(struct symbol_table *table)
{
    free(table->symbols);
    free(table->names);
    free((void *)table->found);
    arena_free(&table->arena);
    *table = (struct symbol_table){0};
}

bool symbol_table_add_names(struct symbol_table *table, const char *names, size_t bytes,
                            uint32_t *offset)
{
    if (bytes >= SYMBOL_LIMIT_BYTES - table->name_bytes)
        return false;
    if (table->name_bytes + bytes >= table->name_capacity) {
        table->name_capacity = 2 * table->name_bytes + bytes + 1;
        table->names = must_have(realloc(table->names, table->name_capacity));
    }
    *offset = (uint32_t)table->name_bytes;
    *(char *)mempcpy(table->names + table->name_bytes, names, bytes) = '\0';
    table->name_bytes += bytes + 1;
    return true;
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

static int compare_symbols(const void *left, const void *right, void *context)
{
    const struct symbol *const a = left, *const b = right;
    const char *const names = context;

    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;

    const size_t a_oddity = oddity_of(names + a->name), b_oddity = oddity_of(names + b->name);

    if (a_oddity != b_oddity)
        return a_oddity < b_oddity ? -1 : 1;
    return strncmp(names + a->name, names + b->name, COMPARED_NAME_BYTES);
}

void symbol_table_sort(struct symbol_table *table)
{
    size_t kept = 0;

    if (table->count)
        qsort_r(table->symbols, table->count, sizeof(*table->symbols), compare_symbols,
                table->names);
    for (size_t i = 0; i < table->count; i++)
        if (!kept || table->symbols[i].address != table->symbols[kept - 1].address)
            table->symbols[kept++] = table->symbols[i];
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
    const char *const signature = demangled(table, symbol, true, suffix);

    return (struct function){name, file, .detail = strcmp(name, signature) ? signature : ""};
}

struct function symbol_table_function(struct symbol_table *table, const struct symbol *symbol,
                                      const char *file)
{
    if (!table->found)
        table->found = (struct function **)must_have(calloc(table->count, sizeof(void *)));

    struct function **const found = &table->found[symbol - table->symbols];

    if (!*found) {
        const struct function function = describe(table, table->names + symbol->name, file);

        *found = ARENA_COPY(&table->arena, &function, 1);
    }
    return **found;
}

size_t symbol_table_bytes(const struct symbol_table *table)
{
    return table->count * sizeof(*table->symbols) + table->name_bytes;
}
