#include "kernel.h"

#include <lzma.h>
#include <string.h>

#include "percore/base/heap.h"
#include "percore/base/number.h"

/* A read takes 0.1 s, and some machines load BPF programs all the time. */
#define REREAD_PAUSE_NS (10 * NS_PER_S)

enum {
    BLOCK_BYTES = 32768,
    LINE_LIMIT_BYTES = 1024,
    LONGEST_FUNCTION_BYTES = 256 << 10,
    PAGE_BYTES = 4096,
    MOST_PARTS = 4096,
};

void kernel_symbols_free(struct kernel_symbols *kernel)
{
    for (size_t i = 0; i < kernel->part_count; i++) {
        free(kernel->parts[i].file);
        symbol_table_free(&kernel->parts[i].table);
    }
    free(kernel->parts);
    *kernel = (struct kernel_symbols){0};
}

/* Returns NULL past the limit. A module's lines come together, so the search starts at the end. */
static struct symbol_table *table_of(struct kernel_symbols *kernel, const char *file)
{
    for (size_t i = kernel->part_count; i-- > 0;)
        if (strcmp(kernel->parts[i].file, file) == 0)
            return &kernel->parts[i].table;
    if (kernel->part_count == MOST_PARTS)
        return NULL;
    *HEAP_PUSH(kernel->parts, kernel->part_count) =
        (struct kernel_part){.file = must_have(strdup(file))};
    return &kernel->parts[kernel->part_count - 1].table;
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

/* A line is "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static void parse_line(struct kernel_symbols *kernel, char *line)
{
    const uint64_t address = take_address(&line);

    if (!address || line[0] != ' ' || ((line[1] | 0x20) != 't' && (line[1] | 0x20) != 'w') ||
        line[2] != ' ')
        return;

    const char *const name = line + 3;
    char *const tab = strchr(name, '\t');
    struct symbol_table *const table = tab ? table_of(kernel, tab + 1) : &kernel->parts->table;
    uint32_t offset;

    if (tab)
        *tab = '\0';
    /* Half of all symbols may mark the padding before a function, which never runs. */
    if (table && *name && strncmp(name, "__pfx_", strlen("__pfx_")) != 0 &&
        symbol_table_add_name(table, name, &offset))
        symbol_table_add(table, (struct symbol){address, .name = offset});
}

/* kallsyms has no sizes. A function ends at the next, or else with its page. */
static void guess_sizes(struct symbol_table *table)
{
    symbol_table_sort(table);
    for (size_t i = 0; i < table->count; i++) {
        struct symbol *const symbol = &table->symbols[i];
        const uint64_t gap =
            i + 1 < table->count ? symbol[1].address - symbol->address : UINT64_MAX;

        symbol->bytes =
            (uint32_t)(gap <= LONGEST_FUNCTION_BYTES ? gap
                                                     : PAGE_BYTES - symbol->address % PAGE_BYTES);
    }
}

void kernel_symbols_parse(struct kernel_symbols *kernel, FILE *stream)
{
    char block[BLOCK_BYTES];
    size_t kept = 0;

    kernel_symbols_free(kernel);
    table_of(kernel, KERNEL_FILE);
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
        guess_sizes(&kernel->parts[i].table);
    if (kernel->parts->table.count)
        kernel->reason = "/proc/kallsyms does not list the code";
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

        checksum = lzma_crc64((const uint8_t *)line, strcspn(line, " "), checksum);
        checksum = lzma_crc64((const uint8_t *)address, strlen(address), checksum);
    }
    if (stream)
        fclose(stream);
    return checksum;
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

struct function kernel_symbols_find(struct kernel_symbols *kernel, uint64_t address)
{
    if (!kernel->part_count)
        read_kallsyms(kernel);

    struct kernel_part *best_part = kernel->parts;
    const struct symbol *best = symbol_table_find(&best_part->table, address);

    if (best)
        return symbol_table_function(&best_part->table, best, best_part->file);
    if (best_part->table.count && is_stale(kernel))
        return function_nameless(KERNEL_FILE, "the code had only just been loaded");
    /* Modules may lie between two BPF programs, so the nearest symbol wins. */
    for (struct kernel_part *part = kernel->parts; part < kernel->parts + kernel->part_count;
         part++) {
        const struct symbol *const symbol = symbol_table_find(&part->table, address);

        if (symbol && (!best || symbol->address > best->address)) {
            best = symbol;
            best_part = part;
        }
    }
    return best ? symbol_table_function(&best_part->table, best, best_part->file)
                : function_nameless(KERNEL_FILE, kernel->reason);
}

void kernel_symbols_sweep(struct kernel_symbols *kernel)
{
    kernel->is_checked = false;
    if (!kernel->has_missed || clock_now_ns() < kernel->reread_ns)
        return;
    read_kallsyms(kernel);
    kernel->reread_ns = clock_now_ns() + REREAD_PAUSE_NS;
}
