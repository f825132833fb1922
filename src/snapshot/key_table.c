#include "percore/snapshot/key_table.h"

#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"

enum {
    FEWEST_SLOTS = 64,
};

static const char *keep_name(struct arena *arena, const char *kept, const char *name, size_t *bytes)
{
    if (strcmp(kept, name) == 0)
        return kept;
    *bytes += strlen(name) + 1;
    return arena_strdup(arena, name);
}

static const struct function *keep_function(struct arena *arena, const struct function *kept,
                                            const struct function *function, size_t *bytes)
{
    if (!function || (function_equal(kept, function) && !strcmp(kept->detail, function->detail)))
        return function ? kept : NULL;

    const struct function copy = {keep_name(arena, "", function->name, bytes),
                                  keep_name(arena, kept ? kept->file : "", function->file, bytes),
                                  keep_name(arena, "", function->detail, bytes),
                                  function->is_nameless, function->hash};

    *bytes += sizeof(copy);
    return ARENA_COPY(arena, &copy, 1);
}

size_t key_copy(struct arena *arena, struct key *copy, const struct key *original)
{
    struct key key = *original;
    size_t bytes = 0;

    key.name = keep_name(arena, copy->name, key.name, &bytes);
    key.command = keep_name(arena, copy->command, key.command, &bytes);
    key.cgroup = keep_name(arena, copy->cgroup, key.cgroup, &bytes);
    key.function = keep_function(arena, copy->function, key.function, &bytes);
    key.region = key.region ? keep_name(arena, copy->region ?: "", key.region, &bytes) : NULL;
    *copy = key;
    return bytes;
}

static uint32_t *slot_of(const struct key_table *table, const struct key *key)
{
    for (size_t place = key_hash(key);; place++) {
        uint32_t *const slot = &table->slots[place & (table->slot_count - 1)];

        if (!*slot || key_equal(&table->keys[*slot - 1], key))
            return slot;
    }
}

static void keep_slots_half_free(struct key_table *table)
{
    if (2 * table->count < table->slot_count)
        return;
    free(table->slots);
    table->slot_count = MAX(4 * table->slot_count, FEWEST_SLOTS);
    table->slots = must_have(calloc(table->slot_count, sizeof(*table->slots)));
    for (size_t i = 0; i < table->count; i++)
        *slot_of(table, &table->keys[i]) = (uint32_t)i + 1;
}

size_t key_table_put(struct key_table *table, const struct key *key)
{
    keep_slots_half_free(table);

    uint32_t *const slot = slot_of(table, key);

    if (!*slot) {
        /* Neighbours often have the same command and cgroup, and then share those names. */
        const struct key before = table->count ? table->keys[table->count - 1] : key_idle();

        *HEAP_PUSH(table->keys, table->count) = before;
        *slot = (uint32_t)table->count;
    }
    table->name_bytes += key_copy(&table->arena, &table->keys[*slot - 1], key);
    return *slot - 1;
}

size_t key_table_find(const struct key_table *table, const struct key *key)
{
    const uint32_t number = table->count ? *slot_of(table, key) : 0;

    return number ? number - 1 : NO_KEY;
}

void key_table_free(struct key_table *table)
{
    free(table->keys);
    free(table->slots);
    arena_free(&table->arena);
    *table = (struct key_table){0};
}
