/*
 * A stub jumps through a slot of the global offset table, and a relocation names the function that
 * goes into that slot. Unlike the order of the stubs, this holds for every linker.
 */
#include "plt.h"

#include <string.h>

#include "percore/base/heap.h"

enum {
    STUBS_LIMIT_BYTES = 4 << 20,
    USUAL_STUB_BYTES = 16,
};

struct stub {
    uint64_t slot, address;
    uint32_t bytes;
    bool is_named;
    uint32_t name;
};

struct stub_list {
    struct stub *stubs;
    size_t count;
};

/* x86-64 has `jmp *slot(%rip)`, perhaps after `endbr64` and the prefix `bnd`. */
static void list_x86_stubs(const GElf_Shdr *header, const Elf_Data *code, struct stub_list *list)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, bnd = 0xf2, jump[] = {0xff, 0x25};
    const uint8_t *const bytes = code->d_buf;
    int32_t distance;
    const size_t jump_bytes = sizeof(jump) + sizeof(distance);
    /* A stub that is never bound lazily is only the jump and two bytes of padding. */
    const bool is_short = code->d_size >= jump_bytes + 2 &&
                          memcmp(bytes, jump, sizeof(jump)) == 0 && bytes[jump_bytes] == 0x66;
    const uint32_t stub_bytes = is_short ? USUAL_STUB_BYTES / 2 : USUAL_STUB_BYTES;

    for (size_t start = 0; start + stub_bytes <= code->d_size; start += stub_bytes) {
        size_t at = start + (memcmp(bytes + start, endbr64, sizeof(endbr64)) ? 0 : sizeof(endbr64));

        at += bytes[at] == bnd;
        if (at + jump_bytes > start + stub_bytes || memcmp(bytes + at, jump, sizeof(jump)) != 0)
            continue;
        memcpy(&distance, bytes + at + sizeof(jump), sizeof(distance));
        *HEAP_PUSH(list->stubs, list->count) =
            (struct stub){header->sh_addr + at + jump_bytes + (uint64_t)(int64_t)distance,
                          header->sh_addr + start, .bytes = stub_bytes};
    }
}

/* arm64 has `adrp x16, page` and `ldr x17, [x16, offset]`, and then two more instructions. */
static void list_arm_stubs(const GElf_Shdr *header, const Elf_Data *code, struct stub_list *list)
{
    uint32_t words[USUAL_STUB_BYTES / sizeof(uint32_t)];

    for (size_t at = 0; at + sizeof(words) <= code->d_size; at += sizeof(*words)) {
        memcpy(words, (const char *)code->d_buf + at, sizeof(words));
        if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211)
            continue;

        const uint64_t address = header->sh_addr + at, sign = 1 << 20;
        const uint64_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
        const uint64_t page = (address >> 12) + (pages ^ sign) - sign;

        *HEAP_PUSH(list->stubs, list->count) =
            (struct stub){(page << 12) + (words[1] >> 10 & 0xfff) * sizeof(uint64_t), address,
                          .bytes = sizeof(words)};
    }
}

static int compare_slots(const void *left, const void *right)
{
    const struct stub *const a = left, *const b = right;

    return (a->slot > b->slot) - (a->slot < b->slot);
}

static struct stub_list list_stubs(Elf *elf)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct stub_list list = {0};
    GElf_Ehdr header;

    for (size_t i = 0; i < COUNT_OF(names) && libelf()->gelf_getehdr(elf, &header); i++) {
        const struct section section = section_named(elf, names[i]);
        const Elf_Data *const code = section_data(section, STUBS_LIMIT_BYTES);

        if (code && header.e_machine == EM_X86_64)
            list_x86_stubs(&section.header, code, &list);
        else if (code && header.e_machine == EM_AARCH64)
            list_arm_stubs(&section.header, code, &list);
    }
    if (list.count)
        qsort(list.stubs, list.count, sizeof(*list.stubs), compare_slots);
    return list;
}

/* A relocation without a symbol names the function that picks the best code for this CPU. */
static void name_stub(struct stub *stub, const GElf_Rela *relocation, Elf_Data *dynamic_symbols,
                      struct name_span names, const struct symbol_list *symbols)
{
    const int index = (int)GELF_R_SYM(relocation->r_info);
    const struct listed_symbol *const picker =
        index ? NULL : symbol_list_at(symbols, (uint64_t)relocation->r_addend);
    GElf_Sym symbol = {0};

    stub->is_named = picker || (index && libelf()->gelf_getsym(dynamic_symbols, index, &symbol) &&
                                symbol.st_name && symbol.st_name < names.bytes);
    stub->name = picker ? picker->name : names.offset + symbol.st_name;
}

/* .rela.dyn has the few stubs that are not bound lazily, among megabytes of other relocations. */
void plt_add_stubs(Elf *elf, struct name_span dynamic_names, struct symbol_list *symbols)
{
    static const struct {
        const char *name;
        size_t limit_bytes;
    } sections[] = {{".rela.plt", 64 << 20}, {".rela.dyn", 1 << 20}};
    Elf_Data *const dynamic_symbols =
        section_data(section_of_type(elf, SHT_DYNSYM), SYMBOL_LIMIT_BYTES);
    const struct stub_list list = list_stubs(elf);
    GElf_Rela relocation;

    for (size_t i = 0; list.count && i < COUNT_OF(sections); i++) {
        Elf_Data *const data =
            section_data(section_named(elf, sections[i].name), sections[i].limit_bytes);

        for (int j = 0; libelf()->gelf_getrela(data, j, &relocation); j++) {
            struct stub *const stub =
                bsearch(&(struct stub){.slot = relocation.r_offset}, list.stubs, list.count,
                        sizeof(*list.stubs), compare_slots);

            if (stub)
                name_stub(stub, &relocation, dynamic_symbols, dynamic_names, symbols);
        }
    }
    for (size_t i = 0; i < list.count; i++)
        if (list.stubs[i].is_named)
            symbol_list_add(symbols, list.stubs[i].address, list.stubs[i].bytes, list.stubs[i].name,
                            true);
    symbol_list_sort(symbols);
    free(list.stubs);
}
