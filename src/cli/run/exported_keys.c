#include "exported_keys.h"

#include <math.h>
#include <stdlib.h>

#include "percore/base/index.h"
#include "percore/base/number.h"
#include "percore/metric/table_keys.h"
#include "percore/snapshot/key_table.h"

#define HALF_LIFE_S 300.0      /* of a place's size, while its key does less */
#define TURNOVER_S 3600.0      /* In this time, as many keys may be replaced as there are places. */
#define NEWCOMER_ADVANTAGE 2.0 /* so that two keys of like size do not take turns */

struct place {
    struct arena arena; /* holds the names */
    double size;        /* the key's recent peak */
};

struct exported_keys {
    struct key *keys;
    struct place *places;
    size_t count, limit;
    double allowance; /* how many keys may be replaced now */
};

struct exported_keys *exported_keys_new(size_t limit)
{
    struct exported_keys *const exported = must_have(malloc(sizeof(*exported)));

    *exported = (struct exported_keys){must_have(calloc(limit, sizeof(struct key))),
                                       must_have(calloc(limit, sizeof(struct place))),
                                       .limit = limit, .allowance = (double)limit};
    return exported;
}

void exported_keys_free(struct exported_keys *exported)
{
    for (size_t i = 0; i < exported->count; i++)
        arena_free(&exported->places[i].arena);
    free(exported->places);
    free(exported->keys);
    free(exported);
}

const struct key *exported_keys_list(const struct exported_keys *exported, size_t *count)
{
    *count = exported->count;
    return exported->keys;
}

/* A column's name may depend on the other columns, so it does not identify the key. */
static const char *identity(struct arena *arena, const struct key *key)
{
    return arena_printf(arena, "%d %s", key->kind, key_column_identity(arena, key));
}

static void give_place(struct exported_keys *exported, size_t index, const struct column *column,
                       double size)
{
    struct place *const place = &exported->places[index];

    arena_free(&place->arena);
    *place = (struct place){.size = size};
    exported->keys[index] = key_idle();
    key_copy(&place->arena, &exported->keys[index], column->key);
}

/* Returns false if the key is too small or too early, as all later ones then are. */
static bool admit(struct exported_keys *exported, const struct column *column, double size)
{
    size_t smallest = 0;

    if (exported->count < exported->limit) {
        give_place(exported, exported->count++, column, size);
        return true;
    }
    for (size_t i = 1; i < exported->count; i++)
        if (exported->places[i].size < exported->places[smallest].size)
            smallest = i;
    if (exported->allowance < 1 || size <= NEWCOMER_ADVANTAGE * exported->places[smallest].size)
        return false;
    exported->allowance--;
    give_place(exported, smallest, column, size);
    return true;
}

void exported_keys_update(struct exported_keys *exported, const struct table *table)
{
    const struct row *const sizes = &table->rows[table->keys->sort_kind][table->keys->sort_row];
    const double seconds = seconds_from_ns(table->to_ns - table->from_ns);
    const double limit = (double)exported->limit;
    struct arena arena = {0};
    struct name_index places = {0};
    size_t *newcomers = NULL, newcomer_count = 0;

    exported->allowance = fmin(exported->allowance + limit * seconds / TURNOVER_S, limit);
    for (struct place *it = exported->places; it < exported->places + exported->count; it++) {
        it->size *= exp2(-seconds / HALF_LIFE_S);
        *name_index_slot(&arena, &places,
                         identity(&arena, &exported->keys[it - exported->places])) = it;
    }
    for (size_t i = 0; i < table_compared_columns(table); i++) {
        struct place *const place =
            name_index_find(&places, identity(&arena, table->columns[i].key));

        if (sizes->cells[i].absence)
            continue;
        if (place)
            place->size = fmax(place->size, sizes->cells[i].value);
        else
            *ARENA_PUSH(&arena, newcomers, newcomer_count) = i;
    }
    for (size_t i = 0; i < newcomer_count; i++)
        if (!admit(exported, &table->columns[newcomers[i]], sizes->cells[newcomers[i]].value))
            break;
    arena_free(&arena);
}
