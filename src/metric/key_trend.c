#include "percore/metric/key_trend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "keys/names.h"

/* Names would take most of the room, so a key is known by its hash and its serial. */
struct key_value {
    uint32_t hash, serial;
    float value;
};

struct key_point {
    struct period interval;
    float unseen; /* the value of any key that is not listed */
    size_t count;
    struct key_value values[];
};

void key_trend_clear(struct key_trend *trend)
{
    while (trend->count)
        free(trend->points[--trend->count]);
    arena_free(&trend->arena);
    trend->group = NULL;
}

static bool selects_alike(const struct key_table_request *a, const struct key_table_request *b)
{
    return a->by == b->by &&
           (a->cpus && b->cpus ? cpuset_equal(a->cpus, b->cpus) : a->cpus == b->cpus) &&
           (a->within && b->within ? key_column_equal(a->within, b->within)
                                   : a->within == b->within);
}

void key_trend_follow(struct key_trend *trend, const struct table *table,
                      const struct key_table_request *request, enum row_kind kind, size_t row)
{
    struct arena *const arena = &trend->arena;
    const char *const group = table->group->group->name, *const name = table->rows[kind][row].name;

    if (trend->group && strcmp(trend->group, group) == 0 && strcmp(trend->row, name) == 0 &&
        trend->kind == kind && trend->since_ns == table->group->since_ns &&
        selects_alike(&trend->request, request))
        return;
    key_trend_clear(trend);
    trend->group = arena_strdup(arena, group);
    trend->row = arena_strdup(arena, name);
    trend->kind = kind;
    trend->since_ns = table->group->since_ns;
    trend->request = (struct key_table_request){request->by, .top = KEY_TREND_KEY_LIMIT};
    if (request->cpus)
        trend->request.cpus = ARENA_COPY(arena, request->cpus, 1);
    if (request->within) {
        const struct key within = key_kept(arena, request->within);

        trend->request.within = ARENA_COPY(arena, &within, 1);
    }
}

static struct key_value value_of(const struct key *key, struct cell cell)
{
    return (struct key_value){key_column_hash(key),
                              key->kind == KEY_THREAD ? key->thread_serial : key->process_serial,
                              cell.absence ? NAN : (float)cell.value};
}

/* Old times of a live run are known only in long sums, which say nothing of one interval. */
static const struct row *find_row(const struct key_trend *trend, const struct table *table,
                                  struct period interval)
{
    if (!table || table->to_ns - table->from_ns >
                      2 * (interval.to_ns - interval.from_ns + BREAKDOWN_PERIOD_NS))
        return NULL;
    for (size_t i = 0; i < table->row_count[trend->kind]; i++)
        if (strcmp(table->rows[trend->kind][i].name, trend->row) == 0)
            return &table->rows[trend->kind][i];
    return NULL;
}

static struct key_point *evaluate(const struct key_trend *trend, const struct history *history,
                                  struct period interval)
{
    struct arena arena = {0};
    const struct bound_group *const group =
        schema_find_group(history_schema_at(history, interval.to_ns), trend->group);
    const struct table *const table =
        trend->request.by == BY_IRQ || (group && group->since_ns < interval.to_ns)
            ? table_keys_build(&arena, history, interval, group, &trend->request)
            : NULL;
    const struct row *const row = find_row(trend, table, interval);
    const size_t count = row ? table->column_count : 0;
    struct key_point *const point =
        must_have(malloc(sizeof(*point) + count * sizeof(*point->values)));
    const bool lists_all = row && !table->keys->folded_count && !row->unseen.absence;

    point->interval = interval;
    point->unseen = lists_all ? (float)row->unseen.value : NAN;
    point->count = count;
    for (size_t i = 0; i < count; i++)
        point->values[i] = value_of(table->columns[i].key, row->cells[i]);
    arena_free(&arena);
    return point;
}

/* Returns the place of the first point that ends no earlier than an interval. */
static size_t place_of(const struct key_trend *trend, struct period interval)
{
    size_t low = 0;

    for (size_t high = trend->count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (trend->points[middle]->interval.to_ns < interval.to_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool key_trend_has(const struct key_trend *trend, struct period interval)
{
    const size_t place = place_of(trend, interval);

    return place < trend->count && trend->points[place]->interval.to_ns == interval.to_ns &&
           trend->points[place]->interval.from_ns == interval.from_ns;
}

static void remove_point(struct key_trend *trend, size_t place)
{
    free(trend->points[place]);
    memmove(&trend->points[place], &trend->points[place + 1],
            (--trend->count - place) * sizeof(struct key_point *));
}

/* A full trend drops the point that is farthest from the new one. */
static void insert_point(struct key_trend *trend, struct key_point *point)
{
    size_t place = place_of(trend, point->interval);

    if (place < trend->count && trend->points[place]->interval.to_ns == point->interval.to_ns)
        remove_point(trend, place);
    if (trend->count == KEY_TREND_POINT_LIMIT)
        remove_point(trend, place < trend->count / 2 ? trend->count - 1 : 0);
    place = place_of(trend, point->interval);
    memmove(&trend->points[place + 1], &trend->points[place],
            (trend->count++ - place) * sizeof(struct key_point *));
    trend->points[place] = point;
}

double key_trend_value(struct key_trend *trend, const struct history *history,
                       struct period interval, const struct key *key)
{
    struct breakdown_store *const store = history->breakdowns;

    if (!trend->group || !store || key->kind == KEY_OTHER)
        return NAN;
    if (!key_trend_has(trend, interval)) {
        if (store->newest_ns(store, key_breakdown_kind(trend->request.by)) < interval.to_ns)
            return NAN;
        insert_point(trend, evaluate(trend, history, interval));
    }

    const struct key_point *const point = trend->points[place_of(trend, interval)];
    const struct key_value wanted = value_of(key, (struct cell){0});

    for (size_t i = 0; i < point->count; i++)
        if (point->values[i].hash == wanted.hash && point->values[i].serial == wanted.serial)
            return point->values[i].value;
    return point->unseen;
}
