#include "percore/metric/trend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/number.h"

enum {
    BUDGET_BYTES = 32 << 20,
};

/* Shorter intervals are merged, as they are in live frames, which come about 100 ms apart. */
#define SHORTEST_POINT_NS (90 * NS_PER_MS)

void trend_clear(struct trend *trend)
{
    while (trend->count)
        free(trend->points[--trend->count]);
    trend->shown = 0;
    trend->exhausted = false;
}

static size_t point_bytes(const struct trend *trend)
{
    return sizeof(struct trend_point) + trend->row_count * trend->slot_count * sizeof(float);
}

static bool is_of(const struct trend *trend, const struct table *table, enum row_kind kind)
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

/* The interval that ends at a time; NULL if it is forgotten or had other columns. */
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

        if (is_of(trend, table, trend->kind))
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
        free(trend->points[0]);
        memmove(trend->points, trend->points + 1, (size_t)--trend->count * sizeof(*trend->points));
    }
    trend->points[trend->count++] = point;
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

static uint64_t end_ns(const struct trend *trend)
{
    return trend->count ? trend->points[trend->count - 1]->to_ns : trend->since_ns;
}

/* After a gap the trend starts anew, and trend_extend brings back what the history has. */
static void catch_up(struct trend *trend, const struct history *history, uint64_t to_ns)
{
    struct trend_point *const point = point_ending_at(trend, history, to_ns);

    if (!point || point->from_ns > end_ns(trend))
        trend_clear(trend);
    if (point)
        append(trend, point);
}

void trend_follow(struct trend *trend, const struct history *history, const struct table *table,
                  enum row_kind kind, uint64_t from_ns, uint64_t to_ns)
{
    if (!is_of(trend, table, kind) || (trend->count && to_ns <= trend->points[0]->from_ns))
        start_anew(trend, table, kind);
    if (to_ns > end_ns(trend)) {
        const bool joins =
            trend->count ? from_ns == end_ns(trend) : to_ns - from_ns >= SHORTEST_POINT_NS;

        if (joins && table->from_ns == from_ns && table->to_ns == to_ns)
            append(trend, point_of_table(trend, table));
        else
            catch_up(trend, history, to_ns);
    }
    trend->shown = MAX(trend->count - 1, 0);
    while (trend->shown > 0 && trend->points[trend->shown - 1]->to_ns >= to_ns)
        trend->shown--;
}

bool trend_extend(struct trend *trend, const struct history *history, int wanted)
{
    const bool full = trend->count == trend->capacity;

    if (!trend->count || trend->exhausted || trend->shown + 1 >= MIN(wanted, trend->capacity))
        return false;

    struct trend_point *const point = point_ending_at(trend, history, trend->points[0]->from_ns);

    trend->exhausted = !point;
    if (!point)
        return false;
    if (full)
        free(trend->points[--trend->count]);
    memmove(trend->points + 1, trend->points, (size_t)trend->count++ * sizeof(*trend->points));
    trend->points[0] = point;
    trend->shown++;
    return true;
}

double trend_value(const struct trend *trend, int point, size_t row, size_t slot)
{
    return point >= 0 && point < trend->count
               ? trend->points[point]->values[row * trend->slot_count + slot]
               : NAN;
}

int trend_first_in_sight(const struct trend *trend, int count)
{
    return MIN(trend->count - count, trend->shown);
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
