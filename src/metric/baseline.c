#include "percore/metric/baseline.h"

#include <math.h>
#include <string.h>

#include "percore/snapshot/breakdown_sum.h"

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
    arena_free(&baseline->key_arena);
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        key_window_free(&baseline->key_windows[kind][0]);
        key_window_free(&baseline->key_windows[kind][1]);
    }
    *baseline = (struct baseline){0};
}

bool baseline_is_set(const struct baseline *baseline)
{
    return baseline->to.schema;
}

static void run_twice(const struct snapshot *from, const struct snapshot *to,
                      struct snapshot *twice)
{
    snapshot_copy(twice, to);
    twice->time_ns += to->time_ns - from->time_ns;
    for (uint32_t i = 0; i < to->schema->reading_count; i++) {
        const struct reading gain = snapshot_difference(from, to, i);

        reading_accumulate(&twice->readings[i], &gain);
    }
}

/* Builds the baseline's table, and a second table for the same window run twice. A formula does not
 * say whether it gives a rate or an amount, but in the second table only an amount doubles. */
static void build_tables(struct baseline *baseline, const struct table *like)
{
    const struct snapshot *const from = &baseline->from, *const to = &baseline->to;
    const struct bound_group *const group = schema_find_group(to->schema, like->group->group->name);
    struct snapshot twice = {0};

    run_twice(from, to, &twice);
    arena_free(&baseline->arena);
    baseline->table = table_build(&baseline->arena, from, to, group, like->by);
    baseline->doubled = table_build(&baseline->arena, from, &twice, group, like->by);
    snapshot_free(&twice);
}

static const struct breakdown *breakdown_twice(struct arena *arena, const struct breakdown *once)
{
    if (!once)
        return NULL;

    struct breakdown *const twice = breakdown_copy(arena, once);

    twice->period.to_ns += once->period.to_ns - once->period.from_ns;
    twice->watched_ns *= 2;
    for (size_t i = 0; i < twice->item_count; i++) {
        for (size_t j = 0; j < twice->items[i].entry_count; j++) {
            const struct breakdown_entry *const entry = &twice->items[i].entries[j];

            for (size_t k = 0; k < entry->counter_count; k++) {
                entry->counts[k].count *= 2;
                entry->counts[k].covered *= 2;
                entry->counts[k].samples *= 2;
            }
        }
    }
    return twice;
}

/* Returns the baseline's window, followed by the same run twice; or NULL if it has no breakdown. */
static const struct key_window *key_windows_of(struct baseline *baseline,
                                               const struct history *history,
                                               const struct bound_group *group, enum by by)
{
    struct key_window *const once = baseline->key_windows[key_breakdown_kind(by)], *const twice =
                                                                                       once + 1;
    const struct period period = {baseline->from.time_ns, baseline->to.time_ns};

    if (once->breakdown)
        return once;
    if (!key_window_take(&baseline->key_arena, history, period, group, by, once))
        return NULL;
    twice->breakdown = breakdown_twice(&baseline->key_arena, once->breakdown);
    twice->cgroups = breakdown_twice(&baseline->key_arena, once->cgroups);
    snapshot_copy(&twice->from, &once->from);
    run_twice(&once->from, &once->to, &twice->to);
    return once;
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
    return isfinite(change) ? (struct cell){.value = change,
                                            .coverage = fmin(now.coverage, base.coverage),
                                            .spread = NAN,
                                            .samples = now.samples}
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

            if (table->columns[i].key
                    ? key_column_equal(base->columns[candidate].key, table->columns[i].key)
                    : strcmp(base->columns[candidate].name, table->columns[i].name) == 0)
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

        if (base && match != SIZE_MAX)
            row->cells[i] =
                change_of(row->cells[i], base->cells[match], doubled->cells[match], context);
        else if (row->cells[i].absence == PRESENT)
            row->cells[i] = (struct cell){.absence = ABSENT_UNDEFINED};
    }
    for (size_t i = 0; i < STAT_COUNT; i++)
        row->stats[i] = base ? change_of(row->stats[i], base->stats[i], doubled->stats[i], context)
                             : (struct cell){.absence = row->stats[i].absence ?: ABSENT_UNDEFINED};
}

/* Tables by key may have other events in another window. Returns SIZE_MAX if the base lacks it. */
static size_t match_row(const struct table *base, enum row_kind kind, const struct row *row,
                        size_t index)
{
    for (size_t step = 0; step < base->row_count[kind]; step++)
        if (strcmp(base->rows[kind][(index + step) % base->row_count[kind]].name, row->name) == 0)
            return (index + step) % base->row_count[kind];
    return SIZE_MAX;
}

static const struct table *compare_tables(struct arena *arena, const struct table *table,
                                          const struct table *base, const struct table *doubled,
                                          bool percent)
{
    const struct change_context context = {
        .time_ratio =
            (double)(table->to_ns - table->from_ns) / (double)(base->to_ns - base->from_ns),
        .percent = percent,
        .base_columns = match_columns(arena, table, base),
    };
    struct table *const changes = ARENA_COPY(arena, table, 1);

    changes->measured = table;
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
        changes->rows[kind] = ARENA_COPY(arena, table->rows[kind], table->row_count[kind]);
        for (size_t i = 0; i < table->row_count[kind]; i++) {
            const size_t match = match_row(base, kind, &table->rows[kind][i], i);

            compare_row(arena, &changes->rows[kind][i], table->column_count,
                        match == SIZE_MAX ? NULL : &base->rows[kind][match],
                        match == SIZE_MAX ? NULL : &doubled->rows[kind][match], &context);
        }
    }
    return changes;
}

const struct table *baseline_changes(struct baseline *baseline, struct arena *arena,
                                     const struct table *table, bool percent)
{
    if (!baseline->table || baseline->table->by != table->by)
        build_tables(baseline, table);
    return compare_tables(arena, table, baseline->table, baseline->doubled, percent);
}

const struct table *baseline_key_changes(struct baseline *baseline, struct arena *arena,
                                         const struct history *history, const struct table *table,
                                         const struct key_table_request *request, bool percent)
{
    static const struct table nothing = {.to_ns = 1};
    const struct bound_group *const group =
        schema_find_group(baseline->to.schema, table->group->group->name);
    const struct key_window *const windows =
        group || table->by == BY_IRQ
            ? key_windows_of(baseline, history, group, key_request_source(request))
            : NULL;
    struct key *const keys = ARENA_NEW(arena, struct key, table->column_count);
    struct key_table_request same_keys = *request;

    if (!windows)
        return compare_tables(arena, table, &nothing, &nothing, percent);
    for (size_t i = 0; i < table->column_count; i++)
        keys[i] = *table->columns[i].key;
    same_keys.keys = keys;
    same_keys.key_count = table->column_count;
    return compare_tables(arena, table, table_keys_of_window(arena, &windows[0], group, &same_keys),
                          table_keys_of_window(arena, &windows[1], group, &same_keys), percent);
}
