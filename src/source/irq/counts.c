#include "counts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "percore/base/sysfs.h"

enum {
    FIRST_CAPACITY = 1 << 14,
    FILE_LIMIT_BYTES = 1 << 27, /* enough for 10,000 rows on 1024 CPUs */
    ROW_LIMIT = 1 << 16,
    NAME_LIMIT_BYTES = 128,
    SHORTEST_INTERRUPT_NS = 20, /* No CPU takes interrupts in quicker succession. */
};

#define NO_COLUMN UINT32_MAX

bool irq_counts_open(struct irq_counts *counts, enum key_kind kind, uint32_t cpu_limit)
{
    *counts = (struct irq_counts){
        kind, .fd = sysfs_open("/proc/%s", kind == KEY_IRQ ? "interrupts" : "softirqs")};
    counts->parser = irq_parser_new(&counts->arena, cpu_limit);
    return counts->fd >= 0;
}

void irq_counts_close(struct irq_counts *counts)
{
    if (counts->fd >= 0)
        close(counts->fd);
    free(counts->text);
    arena_free(&counts->last.arena);
    arena_free(&counts->arena);
}

static bool read_text(struct irq_counts *counts)
{
    for (size_t filled = 0;;) {
        if (filled + 1 >= counts->capacity) {
            if (counts->capacity >= FILE_LIMIT_BYTES)
                return false;
            counts->capacity = MAX(2 * counts->capacity, FIRST_CAPACITY);
            counts->text = must_have(realloc(counts->text, counts->capacity));
        }

        const ssize_t length =
            pread(counts->fd, counts->text + filled, counts->capacity - 1 - filled, (off_t)filled);

        if (length <= 0) {
            counts->text[filled] = '\0';
            return length == 0;
        }
        filled += (size_t)length;
    }
}

static struct irq_source *source_new(struct irq_reading *reading, enum key_kind kind,
                                     const struct irq_row *row, const uint32_t *totals)
{
    struct arena *const arena = &reading->arena;
    const char *const handlers = row->is_numbered ? irq_row_handlers(row) : "";
    struct irq_source source = {
        .row = {arena_strdup(arena, row->label), arena_strdup(arena, row->text), row->is_numbered,
                row->within},
        .key = {kind, .command = "", .cgroup = ""},
        .number = (uint32_t)reading->source_count,
        .handler_count = 1,
        .totals = ARENA_COPY(arena, totals, reading->columns.count),
        .gains = ARENA_NEW(arena, uint32_t, reading->columns.count),
    };

    if (row->is_numbered) {
        source.number = (uint32_t)strtoul(row->label, NULL, 10);
        source.key.tid = (int32_t)(source.number & INT32_MAX);
    }
    if (row->is_numbered && !*handlers)
        source.key.name = arena_printf(arena, "irq-%u", source.number);
    else
        source.key.name =
            arena_printf(arena, "%.*s", NAME_LIMIT_BYTES, *handlers ? handlers : row->label);
    for (const char *comma = handlers; (comma = strstr(comma, ", ")); comma++)
        source.handler_count++;
    return ARENA_COPY(arena, &source, 1);
}

/* Rows of one name are one key, which then has no number. */
static void relate_sources(struct irq_reading *reading)
{
    struct name_index by_name = {0};

    for (size_t i = 0; i < reading->source_count; i++) {
        struct irq_source *const source = reading->sources[i];
        void **const namesake = name_index_slot(&reading->arena, &by_name, source->key.name);
        struct irq_source *const whole =
            source->row.within ? name_index_find(&reading->by_label, source->row.within) : NULL;

        if (*namesake)
            source->key.tid = ((struct irq_source *)*namesake)->key.tid = 0;
        *namesake = source;
        if (whole)
            whole->part = source;
        else
            source->row.within = NULL;
    }
}

static bool take_reading(struct irq_counts *counts, struct irq_reading *reading)
{
    struct irq_parser *const parser = &counts->parser;
    struct arena *const arena = &reading->arena;

    arena_free(arena);
    *reading = (struct irq_reading){0};
    if (!read_text(counts))
        return false;
    irq_parser_begin(parser, counts->text);
    reading->columns = (struct cpu_list){ARENA_COPY(arena, parser->cpus, parser->column_count),
                                         parser->column_count};
    for (struct irq_row row; reading->source_count < ROW_LIMIT && irq_parser_next(parser, &row);) {
        void **const slot = name_index_slot(arena, &reading->by_label, row.label);

        if (*slot)
            continue;
        *slot = source_new(reading, counts->kind, &row, parser->counts);
        *ARENA_PUSH(arena, reading->sources, reading->source_count) = *slot;
    }
    relate_sources(reading);
    return reading->columns.count && reading->source_count;
}

/* Returns, for each column of `now`, the column of the same CPU in `before`, or NO_COLUMN. */
static const uint32_t *match_columns(struct arena *arena, const struct cpu_list *now,
                                     const struct cpu_list *before)
{
    uint32_t *const earlier = ARENA_NEW(arena, uint32_t, now->count);

    for (uint32_t i = 0, j = 0; i < now->count; i++) {
        while (j < before->count && before->cpus[j] < now->cpus[i])
            j++;
        earlier[i] = j < before->count && before->cpus[j] == now->cpus[i] ? j : NO_COLUMN;
    }
    return earlier;
}

/* A count that fell has wrapped only if it could have got that far. Else the row was made anew. */
static void subtract(struct irq_source *source, const struct irq_source *before,
                     const uint32_t *earlier, size_t column_count, uint64_t elapsed_ns)
{
    const uint64_t most = MIN(elapsed_ns / SHORTEST_INTERRUPT_NS, INT32_MAX);

    for (size_t i = 0; i < column_count; i++) {
        if (earlier[i] == NO_COLUMN)
            continue;
        source->gains[i] = source->totals[i] - before->totals[earlier[i]];
        source->is_incomplete |= source->totals[i] < source->gains[i] && source->gains[i] > most;
    }
    for (size_t i = 0; source->is_incomplete && i < column_count; i++)
        source->gains[i] = earlier[i] == NO_COLUMN ? 0 : source->totals[i];
}

static void find_gains(struct irq_reading *now, const struct irq_reading *last)
{
    const uint32_t *const earlier = match_columns(&now->arena, &now->columns, &last->columns);

    for (size_t i = 0; i < now->source_count; i++) {
        struct irq_source *const source = now->sources[i];
        const struct irq_source *const before = name_index_find(&last->by_label, source->row.label);

        /* A number keeps its counts while it has no handler, so those of a new row may be old. */
        if (before && strcmp(before->key.name, source->key.name) == 0)
            subtract(source, before, earlier, now->columns.count, now->clock_ns - last->clock_ns);
        else
            source->is_incomplete = true;
    }
}

bool irq_counts_read(struct irq_counts *counts, uint64_t clock_ns)
{
    struct irq_reading now = {0};
    bool is_read = take_reading(counts, &now);

    if (counts->parser.is_ragged)
        is_read = take_reading(counts, &now);
    if (!is_read) {
        arena_free(&now.arena);
        return false;
    }

    const struct cpuset listed = cpuset_from_list(&now.columns),
                        was_listed = cpuset_from_list(&counts->last.columns),
                        either = cpuset_union(&listed, &was_listed),
                        both = cpuset_intersection(&listed, &was_listed);

    now.clock_ns = clock_ns;
    find_gains(&now, &counts->last);
    counts->changed = cpuset_difference(&either, &both);
    arena_free(&counts->last.arena);
    counts->last = now;
    return true;
}
