#include "elf_symbols.h"

#include <sys/param.h>

#include "percore/base/file.h"
#include "percore/base/heap.h"
#include "plt.h"

#define DAMAGED "the file is damaged"

enum {
    MOST_SEGMENTS = 256,
};

static bool is_function(const GElf_Sym *symbol)
{
    const int type = GELF_ST_TYPE(symbol->st_info);

    /* Assembly code often states a size and no type. */
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && symbol->st_size &&
           symbol->st_size <= UINT32_MAX && symbol->st_shndx != SHN_UNDEF &&
           symbol->st_shndx != SHN_ABS;
}

/* Adds the functions of .symtab or .dynsym. Returns where its names lie, which may be nowhere. */
static struct name_span add_functions(struct symbol_list *list, struct elf_file file, uint32_t type,
                                      const char **fault)
{
    const struct section section = section_of_type(file.elf, type);
    const GElf_Shdr strings = section_at(file.elf, section.header.sh_link).header;
    Elf_Data *const data = section_data(section, SYMBOL_LIMIT_BYTES);
    struct name_span span = {.bytes = (uint32_t)strings.sh_size};
    GElf_Sym symbol;

    if (!section.handle)
        return (struct name_span){0};

    /* The names take megabytes, so libelf does not get a copy of its own. */
    char *const names = data ? symbol_list_make_room(list, strings.sh_size, &span.offset) : NULL;

    if (!names || !file_read_at(file.fd, names, span.bytes, strings.sh_offset)) {
        const bool is_huge = MAX(section.header.sh_size, strings.sh_size) >= SYMBOL_LIMIT_BYTES;

        *fault = is_huge ? "its symbols take more than 256 MiB" : DAMAGED;
        return (struct name_span){0};
    }
    for (int i = 0; libelf()->gelf_getsym(data, i, &symbol); i++)
        if (is_function(&symbol) && symbol.st_name < span.bytes && names[symbol.st_name])
            symbol_list_add(list, symbol.st_value, (uint32_t)symbol.st_size,
                            span.offset + symbol.st_name, false);
    return span;
}

/* Takes the .symtab of another file, and closes that. Returns whether it had one. */
static bool add_functions_of(struct symbol_list *list, struct elf_file other, const char **fault)
{
    const bool has_added = other.elf && add_functions(list, other, SHT_SYMTAB, fault).bytes;

    elf_file_close(other);
    return has_added;
}

static void list_segments(struct elf_symbols *symbols, Elf *elf)
{
    GElf_Phdr header;

    for (int i = 0; i < MOST_SEGMENTS && libelf()->gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD)
            *HEAP_PUSH(symbols->segments, symbols->segment_count) =
                (struct segment){header.p_offset, header.p_filesz, header.p_vaddr};
}

void elf_symbols_load(struct elf_symbols *symbols, struct elf_file file, struct file_place place)
{
    Elf *const elf = file.elf;
    GElf_Ehdr header;

    if (!elf || !libelf()->gelf_getehdr(elf, &header)) {
        symbols->reason = "it is no ELF file, or a damaged one";
        return;
    }
    list_segments(symbols, elf);
    /* The table of sections ends the file, so a file that was cut has lost it. */
    if (!symbols->segment_count || (header.e_shoff && !section_at(elf, 1).handle))
        symbols->reason = DAMAGED;

    struct symbol_list list = {0};
    const char **const fault = &symbols->reason;
    const bool is_complete = add_functions(&list, file, SHT_SYMTAB, fault).bytes ||
                             add_functions_of(&list, debug_file_open(elf, place), fault) ||
                             add_functions_of(&list, debug_image_open(elf), fault);
    /* MiniDebugInfo leaves out what .dynsym has, and stubs need its names in any case. */
    const struct name_span dynamic_names = add_functions(&list, file, SHT_DYNSYM, fault);

    if (!symbols->reason)
        symbols->reason = is_complete ? "no symbol covers the code"
                                      : "the file is stripped, and no debug file was found";
    symbol_list_sort(&list);
    plt_add_stubs(elf, dynamic_names, &list);
    symbol_table_append(&symbols->table, &list);
    symbol_list_free(&list);
}

void elf_symbols_free(struct elf_symbols *symbols)
{
    symbol_table_free(&symbols->table);
    free(symbols->segments);
    *symbols = (struct elf_symbols){0};
}

/* With lld, a segment's address differs from its offset even in a position-independent file. */
struct function elf_symbols_find(struct elf_symbols *symbols, uint64_t file_offset,
                                 const char *file)
{
    for (size_t i = 0; i < symbols->segment_count; i++) {
        const struct segment *const segment = &symbols->segments[i];
        const uint64_t within = file_offset - segment->file_offset;
        uint64_t start;
        const struct function *const function =
            within < segment->bytes
                ? symbol_table_find(&symbols->table, segment->address + within, file, &start)
                : NULL;

        if (function)
            return *function;
    }
    return function_nameless(file, symbols->reason);
}
