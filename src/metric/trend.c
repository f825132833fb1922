#include "percore/metric/trend.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "percore/base/number.h"

enum {
    BUDGET_BYTES = 32 << 20,
};

/* Shorter intervals are merged, as they are in live frames, which come about 100 ms apart. */
#define SHORTEST_POINT_NS (90 * NS_PER_MS)

static size_t ring_index(const struct trend *trend, int point)
{
    return (trend->oldest + (size_t)point) % TREND_LIMIT;
}

const struct trend_point *trend_at(const struct trend *trend, int point)
{
    return point >= 0 && point < trend->count ? trend->ring[ring_index(trend, point)] : NULL;
}

void trend_clear(struct trend *trend)
{
    while (trend->count)
        free(trend->ring[ring_index(trend, --trend->count)]);
    trend->shown = 0;
    trend->exhausted = false;
}

static size_t point_bytes(const struct trend *trend)
{
    return sizeof(struct trend_point) + trend->row_count * trend->slot_count * sizeof(float);
}

static bool fits_table(const struct trend *trend, const struct table *table, enum row_kind kind)
{
    return trend->group == table->group->group && trend->since_ns == table->group->since_ns &&
           trend->by == table->by && trend->kind == kind &&
           trend->row_count == table->row_count[kind] &&
           trend->slot_count == table->column_count + STAT_COUNT;
}

static struct trend_point *point_of_table(const struct trend *trend, const struct table *table)
{
    struct trend_point *const point = must_have(malloc(point_bytes(trend)));
    float *value = point->values;

    point->from_ns = table->from_ns;
    point->to_ns = table->to_ns;
    for (size_t i = 0; i < trend->row_count; i++) {
        const struct row *const row = &table->rows[trend->kind][i];

        for (size_t slot = 0; slot < trend->slot_count; slot++) {
            const struct cell *const cell = slot < table->column_count
                                                ? &row->cells[slot]
                                                : &row->stats[slot - table->column_count];

            *value++ = cell->absence == PRESENT ? (float)cell->value : NAN;
        }
    }
    return point;
}

/* Evaluates the interval that ends at a time. Returns NULL if the history has forgotten that
 * interval, or if its table has other columns. */
static struct trend_point *point_ending_at(const struct trend *trend, const struct history *history,
                                           uint64_t to_ns)
{
    const uint64_t start_ns = MAX(trend->since_ns, history->span(history).oldest_ns);
    struct snapshot from = {0}, to = {0};
    struct arena arena = {0};
    struct trend_point *point = NULL;

    if (to_ns <= start_ns)
        return NULL;
    history->at(history, to_ns, &to);
    history->at(history, to_ns - MIN(SHORTEST_POINT_NS, to_ns - start_ns), &from);

    const struct bound_group *const group = schema_find_group(to.schema, trend->group->name);

    if (group && to.time_ns == to_ns && from.time_ns >= group->since_ns) {
        const struct table *const table = table_build(&arena, &from, &to, group, trend->by);

        if (fits_table(trend, table, trend->kind))
            point = point_of_table(trend, table);
    }
    arena_free(&arena);
    snapshot_free(&from);
    snapshot_free(&to);
    return point;
}

static void append(struct trend *trend, struct trend_point *point)
{
    if (trend->count == trend->capacity) {
        free(trend->ring[trend->oldest]);
        trend->oldest = ring_index(trend, 1);
        trend->count--;
    }
    trend->ring[ring_index(trend, trend->count++)] = point;
}

static void start_anew(struct trend *trend, const struct table *table, enum row_kind kind)
{
    trend_clear(trend);
    trend->group = table->group->group;
    trend->since_ns = table->group->since_ns;
    trend->by = table->by;
    trend->kind = kind;
    trend->row_count = table->row_count[kind];
    trend->slot_count = table->column_count + STAT_COUNT;
    trend->capacity = clamp((int)(BUDGET_BYTES / point_bytes(trend)), 2, TREND_LIMIT);
}

void trend_follow(struct trend *trend, const struct history *history, const struct table *table,
                  enum row_kind kind, uint64_t from_ns, uint64_t to_ns)
{
    if (!fits_table(trend, table, kind) || (trend->count && to_ns <= trend_at(trend, 0)->from_ns))
        start_anew(trend, table, kind);

    const uint64_t end_ns =
        trend->count ? trend_at(trend, trend->count - 1)->to_ns : trend->since_ns;
    const bool joins = trend->count ? from_ns == end_ns : to_ns - from_ns >= SHORTEST_POINT_NS;

    if (to_ns > end_ns) {
        struct trend_point *const point =
            joins && table->from_ns == from_ns && table->to_ns == to_ns
                ? point_of_table(trend, table)
                : point_ending_at(trend, history, to_ns);

        /* After a gap the trend starts anew, and trend_extend fetches the older points. */
        if (!point || point->from_ns > end_ns)
            trend_clear(trend);
        if (point)
            append(trend, point);
    }
    trend->shown = MAX(trend->count - 1, 0);
    while (trend->shown > 0 && trend_at(trend, trend->shown - 1)->to_ns >= to_ns)
        trend->shown--;
}

bool trend_extend(struct trend *trend, const struct history *history, int wanted)
{
    if (!trend->count || trend->exhausted || trend->shown + 1 >= MIN(wanted, trend->capacity))
        return false;

    struct trend_point *const point = point_ending_at(trend, history, trend_at(trend, 0)->from_ns);

    trend->exhausted = !point;
    if (!point)
        return false;
    if (trend->count == trend->capacity)
        free(trend->ring[ring_index(trend, --trend->count)]);
    trend->oldest = ring_index(trend, TREND_LIMIT - 1);
    trend->ring[trend->oldest] = point;
    trend->count++;
    trend->shown++;
    return true;
}

double trend_value(const struct trend *trend, int point, size_t row, size_t slot)
{
    const struct trend_point *const found = trend_at(trend, point);

    return found ? found->values[row * trend->slot_count + slot] : NAN;
}

void trend_range(const struct trend *trend, int first, int count, size_t row, size_t slot,
                 double *low, double *high)
{
    for (int point = MAX(first, 0); point < first + count; point++) {
        const double value = trend_value(trend, point, row, slot);

        if (value < *low)
            *low = value;
        if (value > *high)
            *high = value;
    }
}
