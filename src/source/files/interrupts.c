/* Sums /proc/interrupts, which has a line for each interrupt and a column for each online CPU. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "source/polled.h"

enum kind {
    EVERY_KIND,
    FROM_DEVICES,
    KIND_COUNT
};

static const struct quantity quantities[] = {
    {"proc.interrupts", "Interrupts of every kind", "", 1, .code = EVERY_KIND},
    {"proc.device_interrupts", "Interrupts from devices, without timers and other CPUs", "", 1,
     .code = FROM_DEVICES},
};

struct cpu_column {
    bool listed, was_listed;
    uint32_t sums[KIND_COUNT], sums_before[KIND_COUNT]; /* They wrap, as the kernel's counts do. */
};

struct interrupts_file {
    uint32_t cpu_limit;
    struct cpu_column *columns; /* by CPU number */
    uint32_t *cpus, *line;      /* the CPU and the current line's count of each column */
};

static void *prepare(struct arena *arena, const struct source_context *context)
{
    struct interrupts_file *const table = ARENA_NEW(arena, struct interrupts_file, 1);

    table->cpu_limit = context->machine->cpu_limit;
    table->columns = ARENA_NEW(arena, struct cpu_column, table->cpu_limit);
    table->cpus = ARENA_NEW(arena, uint32_t, table->cpu_limit);
    table->line = ARENA_NEW(arena, uint32_t, table->cpu_limit);
    return table;
}

static size_t parse_header(struct interrupts_file *table, char *header)
{
    size_t count = 0;

    while (count < table->cpu_limit && (header = strstr(header, "CPU"))) {
        table->cpus[count] = (uint32_t)strtoul(header + strlen("CPU"), &header, 10);
        if (table->cpus[count] >= table->cpu_limit)
            break;
        table->columns[table->cpus[count++]].listed = true;
    }
    return count;
}

/*
 * Returns false for lines that would count twice or are no interrupts. On x86 a TLB shootdown is
 * also a function call (CAL), and a counter's overflow (PMI) is also an NMI. MCP counts polls for
 * machine checks, and RTR retried reads of the APIC.
 */
static bool adds_interrupts(const char *line)
{
    static const char *const others[] = {"TLB:", "PMI:", "MCP:", "RTR:"};

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts_with(line + strspn(line, " "), others[i]))
            return false;
    return true;
}

/* Adds a line to the sums. Lines such as ERR have one count for the machine, and are skipped. */
static void add_line(struct interrupts_file *table, char *line, size_t column_count)
{
    char *rest = strchr(line, ':');
    size_t count = 0;

    if (!adds_interrupts(line))
        return;
    for (rest = rest ? rest + 1 : line; count < column_count; count++) {
        rest += strspn(rest, " ");
        if (!isdigit((unsigned char)*rest))
            return;
        table->line[count] = (uint32_t)strtoul(rest, &rest, 10);
    }

    /* Numbered lines are devices, except for the timer on Arm. */
    const bool is_device =
        isdigit((unsigned char)line[strspn(line, " ")]) && !strstr(rest, "timer");

    for (size_t column = 0; column < column_count; column++) {
        uint32_t *const sums = table->columns[table->cpus[column]].sums;

        sums[EVERY_KIND] += table->line[column];
        sums[FROM_DEVICES] += is_device ? table->line[column] : 0;
    }
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    struct interrupts_file *const table = shared;
    char *rest = file->text;

    for (struct cpu_column *it = table->columns; it < table->columns + table->cpu_limit; it++)
        *it = (struct cpu_column){.was_listed = it->listed,
                                  .sums_before = {it->sums[EVERY_KIND], it->sums[FROM_DEVICES]}};

    const size_t column_count = parse_header(table, strsep(&rest, "\n"));

    while (rest)
        add_line(table, strsep(&rest, "\n"), column_count);
    return POLLED_OK;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const struct cpu_column *const column =
        &((struct interrupts_file *)value->shared)->columns[value->cpu];
    const uint32_t sum = column->sums[value->quantity->code];

    *raw = sum;
    if (!column->listed)
        return POLLED_FAILED;
    /* The sum falls when a driver frees its interrupt. */
    return column->was_listed && sum - column->sums_before[value->quantity->code] > INT32_MAX
               ? POLLED_RESTARTED
               : POLLED_OK;
}

const struct source interrupts_source = {
    "/proc/interrupts",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.path = "/proc/interrupts", .modulus = WRAP_32_BITS, .prepare = prepare,
           .refresh = refresh, .read = read_value,
           .unreadable_cause = "/proc/interrupts cannot be read"),
};
