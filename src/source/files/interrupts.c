/* Sums /proc/interrupts, which has a line for each interrupt and a column for each online CPU. */
#include <string.h>

#include "source/irq/parser.h"
#include "source/polled.h"

enum kind {
    EVERY_KIND,
    FROM_DEVICES,
    TLB_SHOOTDOWNS,
    KIND_COUNT
};

static const struct quantity quantities[] = {
    {"proc.interrupts", "Interrupts of every kind", "", 1, .code = EVERY_KIND},
    {"proc.device_interrupts", "Interrupts from devices, without timers and other CPUs", "", 1,
     .code = FROM_DEVICES},
    {"proc.tlb_shootdowns", "Requests from other CPUs to flush the TLB, on x86", "", 1,
     .code = TLB_SHOOTDOWNS},
};

struct cpu_column {
    bool listed, was_listed;
    uint32_t sums[KIND_COUNT], sums_before[KIND_COUNT]; /* They wrap, as the kernel's counts do. */
};

struct interrupts_file {
    struct irq_parser parser;
    struct cpu_column *columns;         /* by CPU number */
    uint64_t row_hash, row_hash_before; /* of the labels of the rows that were summed */
    bool has_shootdowns;                /* Only x86 sends them as interrupts. */
};

static void *prepare(struct arena *arena, const struct source_context *context)
{
    struct interrupts_file *const table = ARENA_NEW(arena, struct interrupts_file, 1);

    table->parser = irq_parser_new(arena, context->machine->cpu_limit);
    table->columns = ARENA_NEW(arena, struct cpu_column, context->machine->cpu_limit);
    return table;
}

static void add_row(struct interrupts_file *table, const struct irq_row *row)
{
    const struct irq_parser *const parser = &table->parser;
    const bool belongs_to[KIND_COUNT] = {
        [EVERY_KIND] = !row->within,
        /* Numbered rows are devices, except for the timer on Arm. */
        [FROM_DEVICES] = row->is_numbered && !strstr(row->text, "timer"),
        [TLB_SHOOTDOWNS] = strcmp(row->label, "TLB") == 0,
    };

    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        for (size_t i = 0; belongs_to[kind] && i < parser->column_count; i++)
            table->columns[parser->cpus[i]].sums[kind] += parser->counts[i];
    table->has_shootdowns |= belongs_to[TLB_SHOOTDOWNS];
    for (const char *byte = row->label; *byte; byte++)
        table->row_hash = 31 * table->row_hash + (unsigned char)*byte;
}

static enum polled_result refresh(void *shared, const struct polled_file *file)
{
    struct interrupts_file *const table = shared;
    struct irq_parser *const parser = &table->parser;

    for (struct cpu_column *it = table->columns; it < table->columns + parser->cpu_limit; it++) {
        it->was_listed = it->listed;
        it->listed = false;
        memcpy(it->sums_before, it->sums, sizeof(it->sums));
        memset(it->sums, 0, sizeof(it->sums));
    }
    table->row_hash_before = table->row_hash;
    table->row_hash = 0;
    irq_parser_begin(parser, file->text);
    for (size_t i = 0; i < parser->column_count; i++)
        table->columns[parser->cpus[i]].listed = true;
    for (struct irq_row row; irq_parser_next(parser, &row);)
        add_row(table, &row);
    return POLLED_OK;
}

static enum polled_result read_value(const struct polled_value *value, uint64_t *raw)
{
    const struct interrupts_file *const table = value->shared;
    const struct cpu_column *const column = &table->columns[value->cpu];
    const enum kind kind = (enum kind)value->quantity->code;
    /* A row takes its count along when it goes, and may bring an old one when it comes. */
    const bool has_jumped = table->row_hash != table->row_hash_before ||
                            column->sums[kind] - column->sums_before[kind] > INT32_MAX;

    *raw = column->sums[kind];
    if (!column->listed || (kind == TLB_SHOOTDOWNS && !table->has_shootdowns))
        return POLLED_FAILED;
    return column->was_listed && has_jumped ? POLLED_RESTARTED : POLLED_OK;
}

const struct source interrupts_source = {
    "/proc/interrupts",
    QUANTITIES(quantities),
    .shortest_period_ns = PROC_SHORTEST_PERIOD_NS,
    POLLER(.path = "/proc/interrupts", .modulus = WRAP_32_BITS, .prepare = prepare,
           .refresh = refresh, .read = read_value,
           .unreadable_cause = "/proc/interrupts cannot be read, or lacks it"),
};
