#include "pooled_keys.h"

#include <math.h>

/* A key gets a place beyond the limit if it is this many times as large as one that has a place. */
#define NEWCOMER_ADVANTAGE 2
/* It must also have this share of its run's largest key, so that noise adds no columns. */
#define NEWCOMER_SHARE 0.1

static size_t *counter_of(struct arena *arena, struct name_index *counters, const char *name)
{
    void **const slot = name_index_slot(arena, counters, name);

    return *slot = *slot ?: ARENA_NEW(arena, size_t, 1);
}

/* Ids differ from run to run, so the tasks of one name share that name's places. */
static bool takes_place(struct pooled_keys *pool, struct arena *arena, struct name_index *used,
                        const struct key *key, bool has_room)
{
    const char *const name = key->kind == KEY_THREAD    ? key->name
                             : key->kind == KEY_PROCESS ? key->command
                                                        : key_column_identity(arena, key);
    const size_t *const places = name_index_find(&pool->place_counts, name);

    if (++*counter_of(arena, used, name) <= (places ? *places : 0))
        return true;
    if (!has_room)
        return false;
    pool->count++;
    ++*counter_of(pool->arena, &pool->place_counts, name);
    return true;
}

struct table_list pooled_keys_tables(struct pooled_keys *pool, struct arena *arena,
                                     const struct history *history,
                                     const struct key_table_request *request)
{
    const struct period window = period_of_run(history);
    const struct table *const all =
        request->top ? table_of_all_keys(arena, history, window, request) : NULL;

    if (!all)
        return tables_by_keys(arena, history, window, request);

    struct key *const keys = ARENA_NEW(arena, struct key, all->column_count);
    struct key_table_request chosen = {request->by, .sort = request->sort,
                                       .region = request->region, .keys = keys};
    const struct cell *const sizes = all->rows[all->keys->sort_kind][all->keys->sort_row].cells;
    struct name_index used = {0};

    for (size_t i = 0; i < table_compared_columns(all); i++) {
        const double size = sizes[i].absence ? 0 : sizes[i].value;
        const size_t count = pool->count;
        const bool is_large = i < request->top && size > NEWCOMER_ADVANTAGE * pool->least_size &&
                              size >= NEWCOMER_SHARE * sizes[0].value;

        if (takes_place(pool, arena, &used, all->columns[i].key, count < request->top || is_large))
            keys[chosen.key_count++] = *all->columns[i].key;
        if (pool->count > count)
            pool->least_size = count ? fmin(pool->least_size, size) : size;
    }
    return tables_by_keys(arena, history, window, &chosen);
}
