#include "held_key.h"

#include <stdio.h>

#include "percore/metric/table_keys.h"
#include "percore/snapshot/key_table.h"

void held_key_set(struct held_key *held, const struct key *key)
{
    struct held_key copy = {.is_set = true, .numbers = *key}; /* `key` may point into `held`. */

    copy.numbers.name = copy.numbers.command = copy.numbers.cgroup = NULL;
    snprintf(copy.name, sizeof(copy.name), "%s", key->name);
    snprintf(copy.command, sizeof(copy.command), "%s", key->command);
    snprintf(copy.cgroup, sizeof(copy.cgroup), "%s", key->cgroup);
    copy.numbers.function = NULL;
    copy.numbers.region = NULL;
    if (key->kind == KEY_REGION)
        snprintf(copy.name, sizeof(copy.name), "%s", key->region);
    if (key->function) {
        copy.is_nameless = key->function->is_nameless;
        snprintf(copy.function, sizeof(copy.function), "%s", key->function->name);
        snprintf(copy.detail, sizeof(copy.detail), "%s", key->function->detail);
        snprintf(copy.file, sizeof(copy.file), "%s", key->function->file);
    }
    *held = copy;
}

struct key held_key_get(const struct held_key *held)
{
    struct key key = held->numbers;

    key.name = key.kind == KEY_REGION ? "" : held->name;
    key.region = key.kind == KEY_REGION ? held->name : NULL;
    key.command = held->command;
    key.cgroup = held->cgroup;
    return key;
}

const struct key *held_key_copy(struct arena *arena, const struct held_key *held)
{
    const struct function function = held->is_nameless
                                         ? function_nameless(held->file, held->detail)
                                         : function_named(held->function, held->file, held->detail);
    struct key key = held_key_get(held), copy = key_idle();

    key.function = key.kind == KEY_FUNCTION ? &function : NULL;
    key_copy(arena, &copy, &key);
    return ARENA_COPY(arena, &copy, 1);
}

bool keys_share_column(const struct key *a, const struct key *b)
{
    if (a->kind == KEY_THREAD && b->kind == KEY_THREAD && (!a->thread_serial || !b->thread_serial))
        return a->tid == b->tid;
    return key_column_equal(a, b);
}
