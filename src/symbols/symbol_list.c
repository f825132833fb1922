#include "symbol_list.h"

#include <string.h>

#include "percore/base/heap.h"
#include "percore/base/text.h"

enum {
    COMPARED_NAME_BYTES = 128,
    DIGIT_BITS = 9,
    DIGIT_COUNT = 1 << DIGIT_BITS,
};

void symbol_list_free(struct symbol_list *list)
{
    free(list->symbols);
    free(list->names);
    *list = (struct symbol_list){0};
}

char *symbol_list_make_room(struct symbol_list *list, size_t bytes, uint32_t *offset)
{
    if (bytes >= SYMBOL_LIMIT_BYTES - list->name_bytes)
        return NULL;
    if (list->name_bytes + bytes >= list->name_capacity) {
        list->name_capacity = 2 * list->name_bytes + bytes + 1;
        list->names = must_have(realloc(list->names, list->name_capacity));
    }
    *offset = (uint32_t)list->name_bytes;
    list->name_bytes += bytes + 1;
    list->names[*offset + bytes] = '\0';
    return list->names + *offset;
}

void symbol_list_add(struct symbol_list *list, uint64_t address, uint32_t bytes, uint32_t name,
                     bool is_stub)
{
    if (list->count < SYMBOL_LIMIT_BYTES / sizeof(*list->symbols))
        *HEAP_PUSH(list->symbols, list->count) =
            (struct listed_symbol){address, bytes, name & INT32_MAX, is_stub};
}

void symbol_list_add_named(struct symbol_list *list, uint64_t address, uint32_t bytes,
                           const char *name)
{
    const size_t length = strlen(name);
    uint32_t offset;
    char *const room = symbol_list_make_room(list, length, &offset);

    if (room) {
        memcpy(room, name, length + 1);
        symbol_list_add(list, address, bytes, offset, false);
    }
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

static bool is_better_alias(const char *names, const struct listed_symbol *a,
                            const struct listed_symbol *b)
{
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes;

    const size_t a_oddity = oddity_of(names + a->name), b_oddity = oddity_of(names + b->name);

    if (a_oddity != b_oddity)
        return a_oddity < b_oddity;
    return strncmp(names + a->name, names + b->name, COMPARED_NAME_BYTES) < 0;
}

/* Returns the bits in which the addresses differ, or 0 if they are in order already. */
static uint64_t unsorted_bits(const struct symbol_list *list)
{
    uint64_t bits = 0;
    bool is_sorted = true;

    for (size_t i = 1; i < list->count; i++) {
        bits |= list->symbols[i].address ^ list->symbols[0].address;
        is_sorted &= list->symbols[i - 1].address <= list->symbols[i].address;
    }
    return is_sorted ? 0 : bits;
}

/* This is a radix sort. With qsort, sorting took most of the time of loading a large library. */
static void sort_by_address(struct symbol_list *list)
{
    const uint64_t bits = unsorted_bits(list);
    struct listed_symbol *const spare =
        bits ? must_have(malloc(list->count * sizeof(*spare))) : NULL;

    for (unsigned shift = 0; shift < 64 && bits >> shift; shift += DIGIT_BITS) {
        uint32_t starts[DIGIT_COUNT + 1] = {0};

        for (size_t i = 0; i < list->count; i++)
            starts[(list->symbols[i].address >> shift) % DIGIT_COUNT + 1]++;
        for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < list->count; i++)
            spare[starts[(list->symbols[i].address >> shift) % DIGIT_COUNT]++] = list->symbols[i];
        memcpy(list->symbols, spare, list->count * sizeof(*spare));
    }
    free(spare);
}

void symbol_list_sort(struct symbol_list *list)
{
    struct listed_symbol *const symbols = list->symbols;
    size_t kept = 0;

    sort_by_address(list);
    for (size_t i = 0; i < list->count; i++) {
        if (!kept || symbols[i].address != symbols[kept - 1].address)
            symbols[kept++] = symbols[i];
        else if (is_better_alias(list->names, &symbols[i], &symbols[kept - 1]))
            symbols[kept - 1] = symbols[i];
    }
    list->count = kept;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct listed_symbol *const a = left, *const b = right;

    return (a->address > b->address) - (a->address < b->address);
}

const struct listed_symbol *symbol_list_at(const struct symbol_list *list, uint64_t address)
{
    return list->count ? bsearch(&(struct listed_symbol){.address = address}, list->symbols,
                                 list->count, sizeof(*list->symbols), compare_addresses)
                       : NULL;
}
