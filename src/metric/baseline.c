#include "percore/metric/baseline.h"

#include <math.h>
#include <string.h>

void baseline_set(struct baseline *baseline, const struct snapshot *from, const struct snapshot *to)
{
    baseline_clear(baseline);
    snapshot_copy(&baseline->from, from);
    snapshot_copy(&baseline->to, to);
}

void baseline_clear(struct baseline *baseline)
{
    snapshot_free(&baseline->from);
    snapshot_free(&baseline->to);
    arena_free(&baseline->arena);
    *baseline = (struct baseline){0};
}

bool baseline_is_set(const struct baseline *baseline)
{
    return baseline->to.schema;
}

/* Builds the baseline's table, and a second table for the same window run twice. A formula does not
 * say whether it gives a rate or an amount, but in the second table only an amount doubles. */
static void build_tables(struct baseline *baseline, const struct table *like)
{
    const struct snapshot *const from = &baseline->from, *const to = &baseline->to;
    const struct bound_group *const group = schema_find_group(to->schema, like->group->group->name);
    struct snapshot twice = {0};

    snapshot_copy(&twice, to);
    twice.time_ns += to->time_ns - from->time_ns;
    for (uint32_t i = 0; i < to->schema->reading_count; i++) {
        const struct reading gain = snapshot_difference(from, to, i);

        reading_accumulate(&twice.readings[i], &gain);
    }
    arena_free(&baseline->arena);
    baseline->table = table_build(&baseline->arena, from, to, group, like->by);
    baseline->doubled = table_build(&baseline->arena, from, &twice, group, like->by);
    snapshot_free(&twice);
}

struct change_context {
    double time_ratio;
    bool percent;
    const size_t *base_columns; /* the baseline's column for each column, or SIZE_MAX */
};

static struct cell change_of(struct cell now, struct cell base, struct cell doubled,
                             const struct change_context *context)
{
    if (now.absence != PRESENT)
        return now;
    if (base.absence != PRESENT || doubled.absence != PRESENT)
        return (struct cell){.absence = ABSENT_UNDEFINED};

    const double expected = base.value + (doubled.value - base.value) * (context->time_ratio - 1);
    double change = now.value - expected;

    if (context->percent && change != 0)
        change = 100 * change / fabs(expected);
    return isfinite(change)
               ? (struct cell){.value = change, .coverage = fmin(now.coverage, base.coverage)}
               : (struct cell){.absence = ABSENT_UNDEFINED};
}

static const size_t *match_columns(struct arena *arena, const struct table *table,
                                   const struct table *base)
{
    size_t *const matches = ARENA_NEW(arena, size_t, table->column_count);

    for (size_t i = 0; i < table->column_count; i++) {
        matches[i] = SIZE_MAX;
        for (size_t step = 0; step < base->column_count && matches[i] == SIZE_MAX; step++) {
            const size_t candidate = (i + step) % base->column_count;

            if (strcmp(base->columns[candidate].name, table->columns[i].name) == 0)
                matches[i] = candidate;
        }
    }
    return matches;
}

static void compare_row(struct arena *arena, struct row *row, size_t column_count,
                        const struct row *base, const struct row *doubled,
                        const struct change_context *context)
{
    row->name = arena_printf(arena, "Change in %s%s", row->name, context->percent ? " [%]" : "");
    row->cells = ARENA_COPY(arena, row->cells, column_count);
    for (size_t i = 0; i < column_count; i++) {
        const size_t match = context->base_columns[i];

        if (match != SIZE_MAX)
            row->cells[i] =
                change_of(row->cells[i], base->cells[match], doubled->cells[match], context);
        else if (row->cells[i].absence == PRESENT)
            row->cells[i] = (struct cell){.absence = ABSENT_UNDEFINED};
    }
    for (size_t i = 0; i < STAT_COUNT; i++)
        row->stats[i] = change_of(row->stats[i], base->stats[i], doubled->stats[i], context);
}

const struct table *baseline_changes(struct baseline *baseline, struct arena *arena,
                                     const struct table *table, bool percent)
{
    if (!baseline->table || baseline->table->by != table->by)
        build_tables(baseline, table);

    const struct table *const base = baseline->table;
    const struct change_context context = {
        .time_ratio =
            (double)(table->to_ns - table->from_ns) / (double)(base->to_ns - base->from_ns),
        .percent = percent,
        .base_columns = match_columns(arena, table, base),
    };
    struct table *const changes = ARENA_COPY(arena, table, 1);

    for (size_t kind = 0; kind < ROW_KIND_COUNT; kind++) {
        changes->rows[kind] = ARENA_COPY(arena, table->rows[kind], table->row_count[kind]);
        for (size_t i = 0; i < table->row_count[kind]; i++)
            compare_row(arena, &changes->rows[kind][i], table->column_count, &base->rows[kind][i],
                        &baseline->doubled->rows[kind][i], &context);
    }
    return changes;
}
