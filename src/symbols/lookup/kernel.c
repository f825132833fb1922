#include "kernel.h"

#include <string.h>

#include "percore/base/heap.h"
#include "percore/base/libraries/lzma.h"
#include "percore/base/number.h"

#define JUST_LOADED "the code had only just been loaded"
#define NOT_LISTED "the kernel has no symbol for the code"

/* A read takes 0.1 s, and some machines load BPF programs all the time. */
#define REREAD_PAUSE_NS (10 * NS_PER_S)

enum {
    BLOCK_BYTES = 32768,
    LINE_LIMIT_BYTES = 1024,
    LONGEST_FUNCTION_BYTES = 256 << 10,
    PAGE_BYTES = 4096,
    MOST_PARTS = 4096,
    LISTED_AT_ONCE = 1000,
};

void kernel_symbols_free(struct kernel_symbols *kernel)
{
    for (size_t i = 0; i < kernel->part_count; i++) {
        free(kernel->parts[i].file);
        symbol_table_free(&kernel->parts[i].table);
    }
    free(kernel->parts);
    kernel_query_close(kernel->query);
    memset(kernel, 0, sizeof(*kernel));
}

/* Returns NULL past the limit. A module's lines come together, so the search starts at the end. */
static struct kernel_part *part_of(struct kernel_symbols *kernel, const char *file)
{
    for (size_t i = kernel->part_count; i-- > 0;)
        if (strcmp(kernel->parts[i].file, file) == 0)
            return &kernel->parts[i];
    if (kernel->part_count == MOST_PARTS)
        return NULL;
    *HEAP_PUSH(kernel->parts, kernel->part_count) =
        (struct kernel_part){.file = must_have(strdup(file))};
    return &kernel->parts[kernel->part_count - 1];
}

/* Takes hexadecimal digits in lower case. strtoull would take a third of the time of a line. */
static uint64_t take_address(char **text)
{
    uint64_t address = 0;

    for (char digit; ((digit = **text) >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f');
         ++*text)
        address = address << 4 | (uint64_t)((digit & 0xf) + (digit > '9' ? 9 : 0));
    return address;
}

/*
 * Moves the listed symbols into the table. kallsyms has no sizes, so a function ends at the next,
 * or else with its page. `next` is the address that follows the list, or 0.
 */
static void pack(struct kernel_part *part, uint64_t next)
{
    struct symbol_list *const list = &part->list;

    symbol_list_sort(list);
    for (size_t i = 0; i < list->count; i++) {
        struct listed_symbol *const symbol = &list->symbols[i];
        const uint64_t gap = (i + 1 < list->count ? symbol[1].address : next) - symbol->address;

        symbol->bytes =
            (uint32_t)(gap <= LONGEST_FUNCTION_BYTES ? gap
                                                     : PAGE_BYTES - symbol->address % PAGE_BYTES);
    }
    symbol_table_append(&part->table, list);
    symbol_list_free(list);
}

/* A line is "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static void parse_line(struct kernel_symbols *kernel, char *line)
{
    const uint64_t address = take_address(&line);

    if (!address || line[0] != ' ' || ((line[1] | 0x20) != 't' && (line[1] | 0x20) != 'w') ||
        line[2] != ' ')
        return;

    const char *const name = line + 3;
    char *const tab = strchr(name, '\t');
    struct kernel_part *const part = tab ? part_of(kernel, tab + 1) : kernel->parts;
    const struct symbol_list *const own = &kernel->parts->list;

    if (tab)
        *tab = '\0';
    /* Half of all symbols may mark the padding before a function, which never runs. */
    if (!part || !*name || strncmp(name, "__pfx_", strlen("__pfx_")) == 0)
        return;
    /* Of several names the kernel itself prefers the first, so both ways give the same one. */
    if (!tab && own->count && address == own->symbols[own->count - 1].address)
        return;
    /* The kernel's own symbols come in order, so they need not all be listed at once. */
    if (!tab && own->count >= LISTED_AT_ONCE && address > own->symbols[own->count - 1].address)
        pack(part, address);
    symbol_list_add_named(&part->list, address, 0, name);
}

void kernel_symbols_parse(struct kernel_symbols *kernel, FILE *stream)
{
    char block[BLOCK_BYTES];
    size_t kept = 0;

    kernel_symbols_free(kernel);
    part_of(kernel, KERNEL_FILE);
    for (size_t count; stream && (count = fread(block + kept, 1, sizeof(block) - kept, stream));) {
        char *line = block, *const end = block + kept + count;

        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            parse_line(kernel, line);
        }
        kept = (size_t)(end - line);
        memmove(block, line, kept);
    }
    for (size_t i = 0; i < kernel->part_count; i++)
        pack(&kernel->parts[i], 0);
    if (kernel->parts->table.count)
        kernel->reason = NOT_LISTED;
    else if (stream)
        kernel->reason = "the kernel hides its addresses; that takes root, and "
                         "kernel.kptr_restrict below 2";
    else
        kernel->reason = "/proc/kallsyms cannot be read";
}

/* Sums each module's name and address. The fields between them change while it is in use. */
static uint64_t checksum_of_modules(void)
{
    FILE *const stream = fopen("/proc/modules", "re");
    char line[LINE_LIMIT_BYTES];
    uint64_t checksum = 0;

    while (stream && fgets_unlocked(line, sizeof(line), stream)) {
        const char *const address = strstr(line, " 0x") ?: "";

        checksum = liblzma()->lzma_crc64((const uint8_t *)line, strcspn(line, " "), checksum);
        checksum = liblzma()->lzma_crc64((const uint8_t *)address, strlen(address), checksum);
    }
    if (stream)
        fclose(stream);
    return checksum;
}

void kernel_symbols_init(struct kernel_symbols *kernel)
{
    *kernel = (struct kernel_symbols){.query = kernel_query_open()};
    if (kernel->query)
        kernel->modules_checksum = checksum_of_modules();
}

static void read_kallsyms(struct kernel_symbols *kernel)
{
    const uint64_t checksum = checksum_of_modules();
    FILE *const stream = fopen("/proc/kallsyms", "re");

    kernel_symbols_parse(kernel, stream);
    kernel->modules_checksum = checksum;
    kernel->is_checked = true;
    if (stream)
        fclose(stream);
}

/* New code may lie where old code was, so what is stale names nothing. */
static bool is_stale(struct kernel_symbols *kernel)
{
    if (!kernel->is_checked)
        kernel->is_stale |= checksum_of_modules() != kernel->modules_checksum;
    kernel->is_checked = true;
    kernel->has_missed |= kernel->is_stale;
    return kernel->is_stale;
}

static struct function find_by_query(struct kernel_symbols *kernel, uint64_t address)
{
    bool is_built_in;
    const struct function *const function = kernel_query_find(kernel->query, address, &is_built_in);

    if (!is_built_in && is_stale(kernel))
        return function_nameless(KERNEL_FILE, JUST_LOADED);
    return function ? *function : function_nameless(KERNEL_FILE, NOT_LISTED);
}

struct function kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address)
{
    if (kernel->query)
        return find_by_query(kernel, address);
    if (!kernel->part_count)
        read_kallsyms(kernel);

    struct kernel_part *const parts = kernel->parts;
    uint64_t start, best_start = 0;
    const struct function *best = symbol_table_find(&parts->table, address, parts->file, &start);

    if (best)
        return *best;
    if (parts->table.count && is_stale(kernel))
        return function_nameless(KERNEL_FILE, JUST_LOADED);
    /* Modules may lie between two BPF programs, so the nearest symbol wins. */
    for (size_t i = 1; i < kernel->part_count; i++) {
        const struct function *const function =
            symbol_table_find(&parts[i].table, address, parts[i].file, &start);

        if (function && start >= best_start) {
            best = function;
            best_start = start;
        }
    }
    return best ? *best : function_nameless(KERNEL_FILE, kernel->reason);
}

void kernel_symbols_sweep(struct kernel_symbols *kernel)
{
    kernel->is_checked = false;
    if (kernel->query && kernel->is_stale) {
        kernel_query_forget_loaded(kernel->query);
        kernel->modules_checksum = checksum_of_modules();
        kernel->is_stale = false;
    } else if (!kernel->query && kernel->has_missed && clock_now_ns() >= kernel->reread_ns) {
        read_kallsyms(kernel);
        kernel->reread_ns = clock_now_ns() + REREAD_PAUSE_NS;
    }
}
