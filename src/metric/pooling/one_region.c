/* Takes one region out of a table by region, for a file that has no breakdown. */
#include <string.h>

#include "percore/base/index.h"
#include "percore/bind/by_key.h"
#include "percore/metric/pooling/pooling.h"

/*
 * Only the Total's inputs are known, so a metric whose events had other values there has no
 * formula.
 */
static struct row_pooling narrowed(struct arena *arena, struct row_pooling pooling,
                                   const struct name_index *events, double elapsed_s)
{
    struct named_input *const inputs = ARENA_NEW(arena, struct named_input, pooling.input_count);

    for (size_t i = 0; i < pooling.input_count; i++) {
        inputs[i] = pooling.inputs[i];
        if (strcmp(inputs[i].name, "time") == 0)
            inputs[i].value = elapsed_s;
        if (name_index_find(events, inputs[i].name))
            pooling.formula = NULL;
    }
    pooling.inputs = inputs;
    return pooling;
}

struct table *table_of_one_region(struct arena *arena, const struct table *table, size_t column,
                                  const char *region)
{
    struct table *const one = ARENA_COPY(arena, table, 1);
    const bool is_there = column < table->column_count;
    const char *const *const event_names = table_event_names(arena, table);
    const size_t metric_count = table->row_count[ROW_METRIC];
    struct row_pooling *const pooling =
        ARENA_COPY(arena, table_pooling(arena, table, ROW_METRIC), metric_count);
    struct name_index events = {0};

    one->region = region;
    one->columns += column;
    one->column_count = is_there;
    one->keys = ARENA_COPY(arena, &(struct key_facts){.sort_kind = ROW_METRIC}, 1);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        one->rows[kind] = ARENA_COPY(arena, table->rows[kind], table->row_count[kind]);
    TABLE_EACH_ROW(row, one) {
        row->cells += column;
        row->stats[STAT_TOTAL] =
            is_there ? *row->cells : (struct cell){.absence = ABSENT_NOT_COUNTED};
        row_summarise_columns(row, one->column_count);
    }
    for (size_t i = 0; i < table->row_count[ROW_EVENT]; i++)
        *name_index_slot(arena, &events, event_names[i]) = one;
    for (size_t i = 0; i < metric_count; i++)
        pooling[i] = narrowed(arena, pooling[i], &events,
                              one->rows[ROW_METRIC][REGION_ELAPSED].stats[STAT_TOTAL].value);
    one->pooling[ROW_EVENT] = table_pooling(arena, table, ROW_EVENT);
    one->pooling[ROW_METRIC] = pooling;
    return one;
}
