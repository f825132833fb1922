#include "pooled_keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A key gets a place beyond the limit if it is this many times as large as one that has a place. */
#define NEWCOMER_ADVANTAGE 2
/* It must also have this share of its run's largest key, so that noise adds no columns. */
#define NEWCOMER_SHARE 0.1

/* A key of any input of a comparison. */
struct compared_key {
    const char *name;
    double size;                       /* its largest mean */
    const struct summary_cell **cells; /* by input; NULL where it never ran */
};

struct compared_keys {
    struct arena arena;
    struct compared_key **keys;
    size_t count, input_count;
    struct name_index by_name;
};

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
                                                        : key_column_name(arena, key);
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
    struct key_table_request chosen = {request->by, .sort = request->sort, .keys = keys};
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

/* Returns the row that --sort names, or the first metric of a table by key; or NULL. */
static const struct summary_row *find_sort_row(struct arena *arena, const struct summary *summary,
                                               const struct key_table_request *request)
{
    struct row_name *const names = ARENA_NEW(arena, struct row_name, summary->row_count);

    for (size_t i = 0; i < summary->row_count; i++) {
        const struct summary_row *const row = summary->rows[i];

        if (!request->sort && row->kind == ROW_METRIC && row->cell_count)
            return row;
        names[i] = (struct row_name){row->kind, row->name, row->title_bytes};
    }

    const struct row_name *const found =
        request->sort ? row_name_find(names, summary->row_count, request->sort, &(struct error){0})
                      : NULL;

    return found ? summary->rows[found - names] : NULL;
}

static void gather_keys(struct compared_keys *all, const struct summary *summary,
                        const struct summary_row *row, size_t input)
{
    struct arena *const arena = &all->arena;
    struct table table = {.keys = &summary->keys.facts};
    const size_t *const index_of = summary_keys_fill(
        arena, &summary->keys, ARENA_NEW(arena, struct cell, summary->keys.count), &table);

    for (size_t i = 0; i < table.column_count; i++) {
        if (index_of[i] >= row->cell_count || table.columns[i].key->kind == KEY_IDLE)
            continue;

        void **const slot = name_index_slot(arena, &all->by_name, table.columns[i].name);
        const struct summary_cell *const cell = &row->cells[index_of[i]];

        if (!*slot) {
            const struct compared_key added = {
                table.columns[i].name, -INFINITY,
                ARENA_NEW(arena, const struct summary_cell *, all->input_count)};

            *slot = *ARENA_PUSH(arena, all->keys, all->count) = ARENA_COPY(arena, &added, 1);
        }

        struct compared_key *const key = *slot;

        key->cells[input] = cell;
        if (cell->moments.count > 0)
            key->size = fmax(key->size, cell->moments.mean);
    }
}

static int order_by_size(const void *left, const void *right)
{
    const struct compared_key *const a = *(struct compared_key *const *)left;
    const struct compared_key *const b = *(struct compared_key *const *)right;

    return (a->size < b->size) - (a->size > b->size) ?: strcmp(a->name, b->name);
}

static void add_row(struct summary *summary, const struct summary_row *source, const char *key_name,
                    const struct summary_cell *cell)
{
    struct arena *const arena = summary->arena;
    struct summary_row *const row = ARENA_NEW(arena, struct summary_row, 1);
    const char *const name = arena_printf(arena, "%s: %s", key_name, source->name);

    *row = (struct summary_row){source->kind, .name = name,
                                .title_bytes =
                                    strlen(name) - strlen(source->name) + source->title_bytes,
                                .unit = source->unit, .total = cell ? *cell : source->unseen};
    *name_index_slot(arena, &summary->indexes[row->kind], name) = row;
    *ARENA_PUSH(arena, summary->rows, summary->row_count) = row;
}

void pooled_keys_add_rows(struct summary *const *summaries, size_t summary_count,
                          const struct key_table_request *request)
{
    struct compared_keys all = {.input_count = summary_count};
    const struct summary_row **const rows =
        ARENA_NEW(&all.arena, const struct summary_row *, summary_count);

    for (size_t input = 0; input < summary_count; input++) {
        rows[input] = find_sort_row(&all.arena, summaries[input], request);
        if (rows[input])
            gather_keys(&all, summaries[input], rows[input], input);
    }
    if (all.count)
        qsort((void *)all.keys, all.count, sizeof(*all.keys), order_by_size);
    for (size_t input = 0; input < summary_count; input++)
        for (size_t i = 0; rows[input] && i < MIN(request->top ?: all.count, all.count); i++)
            add_row(summaries[input], rows[input], all.keys[i]->name, all.keys[i]->cells[input]);
    arena_free(&all.arena);
}
