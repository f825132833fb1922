#include "compared_keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A key of any input of a comparison. */
struct compared_key {
    struct key key;
    const char *name;
    double size;
    const struct summary_cell **cells; /* by input; NULL where it never ran */
};

/* The keys of one input, and their cells in the row that is compared. */
struct input_keys {
    const struct summary_row *row; /* or NULL */
    struct table table;
    const size_t *cell_of_column;
    struct name_index files;      /* of its functions */
    struct name_index signatures; /* of the functions in files that not all inputs have */
};

struct compared_keys {
    struct arena arena;
    struct input_keys *inputs;
    struct compared_key **keys;
    size_t count, input_count;
    struct name_index by_name;
    struct name_index ambiguous; /* the signatures that an input has in two such files */
};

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

static void list_keys(struct arena *arena, const struct summary *summary, struct input_keys *input)
{
    input->table.keys = &summary->keys.facts;
    input->cell_of_column = summary_keys_fill(
        arena, &summary->keys, ARENA_NEW(arena, struct cell, summary->keys.count), &input->table);
    for (size_t i = 0; i < input->table.column_count; i++)
        if (input->table.columns[i].key->function)
            *name_index_slot(arena, &input->files, input->table.columns[i].key->function->file) =
                input;
}

/* Two builds of a program often have two paths, so then a function's file must not count. */
static bool is_in_changing_file(const struct compared_keys *all, const struct function *function)
{
    for (size_t i = 0; function && !function->is_nameless && i < all->input_count; i++)
        if (!name_index_find(&all->inputs[i].files, function->file))
            return true;
    return false;
}

static void find_ambiguous(struct compared_keys *all, struct input_keys *input)
{
    for (size_t i = 0; i < input->table.column_count; i++) {
        const struct function *const function = input->table.columns[i].key->function;

        if (!is_in_changing_file(all, function))
            continue;

        const char *const signature = function_signature(function);
        void **const seen = name_index_slot(&all->arena, &input->signatures, signature);

        if (*seen)
            *name_index_slot(&all->arena, &all->ambiguous, signature) = input;
        *seen = input;
    }
}

/* Returns the text by which a key is matched with those of the other inputs. */
static const char *match_text(struct compared_keys *all, const struct column *column)
{
    const struct function *const function = column->key->function;

    if (is_in_changing_file(all, function) &&
        !name_index_find(&all->ambiguous, function_signature(function)))
        return arena_printf(&all->arena, "any %s", function_signature(function));
    return function ? key_column_identity(&all->arena, column->key) : column->name;
}

static void gather_keys(struct compared_keys *all, size_t index)
{
    struct arena *const arena = &all->arena;
    const struct input_keys *const input = &all->inputs[index];

    for (size_t i = 0; i < input->table.column_count; i++) {
        const struct column *const column = &input->table.columns[i];

        if (input->cell_of_column[i] >= input->row->cell_count || column->key->kind == KEY_IDLE)
            continue;

        void **const slot = name_index_slot(arena, &all->by_name, match_text(all, column));

        if (!*slot) {
            const struct compared_key added = {
                *column->key, column->name, -INFINITY,
                ARENA_NEW(arena, const struct summary_cell *, all->input_count)};

            *slot = *ARENA_PUSH(arena, all->keys, all->count) = ARENA_COPY(arena, &added, 1);
        }
        ((struct compared_key *)*slot)->cells[index] = &input->row->cells[input->cell_of_column[i]];
    }
}

/* A key's size is its largest mean. A function's is the span of its means. */
static void measure_key(const struct compared_keys *all, struct compared_key *key, enum by by)
{
    double least = INFINITY;

    for (size_t i = 0; i < all->input_count; i++) {
        const struct summary_row *const row = all->inputs[i].row;
        const struct summary_cell *const cell = key->cells[i]
                                                    ?: by == BY_FUNCTION && row ? &row->unseen
                                                                                : NULL;

        if (cell && cell->moments.count > 0) {
            key->size = fmax(key->size, cell->moments.mean);
            least = fmin(least, cell->moments.mean);
        }
    }
    if (by == BY_FUNCTION)
        key->size -= least;
}

/* Two functions of one name may come from two inputs, so the names are made unique anew. */
static void name_functions(struct compared_keys *all)
{
    struct key *const keys = ARENA_NEW(&all->arena, struct key, all->count);

    for (size_t i = 0; i < all->count; i++)
        keys[i] = all->keys[i]->key;

    const char **const names = key_column_names(&all->arena, keys, all->count);

    for (size_t i = 0; i < all->count; i++)
        all->keys[i]->name = names[i];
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

void compared_keys_add_rows(struct summary *const *summaries, size_t summary_count,
                            const struct key_table_request *request)
{
    struct compared_keys all = {.input_count = summary_count};

    all.inputs = ARENA_NEW(&all.arena, struct input_keys, summary_count);
    for (size_t i = 0; i < summary_count; i++) {
        all.inputs[i].row = find_sort_row(&all.arena, summaries[i], request);
        if (all.inputs[i].row)
            list_keys(&all.arena, summaries[i], &all.inputs[i]);
    }
    for (size_t i = 0; i < summary_count; i++)
        find_ambiguous(&all, &all.inputs[i]);
    for (size_t i = 0; i < summary_count; i++)
        gather_keys(&all, i);
    for (size_t i = 0; i < all.count; i++)
        measure_key(&all, all.keys[i], request->by);
    if (all.count)
        qsort((void *)all.keys, all.count, sizeof(*all.keys), order_by_size);
    all.count = MIN(request->top ?: all.count, all.count);
    if (request->by == BY_FUNCTION)
        name_functions(&all);
    for (size_t input = 0; input < summary_count; input++)
        for (size_t i = 0; all.inputs[input].row && i < all.count; i++)
            add_row(summaries[input], all.inputs[input].row, all.keys[i]->name,
                    all.keys[i]->cells[input]);
    arena_free(&all.arena);
}
