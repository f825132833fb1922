#include "percore/snapshot/breakdown.h"

#include "percore/snapshot/key_table.h"

const enum key_quantity breakdown_basis[BREAKDOWN_KIND_COUNT] = {
    [BREAKDOWN_TASKS] = KEY_TIME_NS,   [BREAKDOWN_CGROUPS] = KEY_POLLED_NS,
    [BREAKDOWN_IRQS] = KEY_INTERRUPTS, [BREAKDOWN_FUNCTIONS] = KEY_TIME_NS,
    [BREAKDOWN_REGIONS] = KEY_TIME_NS,
};

bool key_in_scope(const struct key *key, enum scope scope)
{
    return scope == SCOPE_SYSTEM || key->owner == OWNER_WORKLOAD;
}

const struct key_count *breakdown_entry_find(const struct breakdown_entry *entry, uint32_t counter)
{
    for (size_t i = 0; i < entry->counter_count; i++)
        if (entry->counts[i].counter == counter)
            return &entry->counts[i];
    return NULL;
}

uint64_t breakdown_entry_count(const struct breakdown_entry *entry, uint32_t counter)
{
    const struct key_count *const count = breakdown_entry_find(entry, counter);

    return count ? count->count : 0;
}

struct breakdown *breakdown_copy(struct arena *arena, const struct breakdown *original)
{
    struct breakdown *const copy = ARENA_COPY(arena, original, 1);
    struct key before = key_idle();

    copy->items = ARENA_NEW(arena, struct breakdown_item, original->item_count);
    for (size_t i = 0; i < copy->item_count; i++) {
        const struct breakdown_item *const from = &original->items[i];
        struct breakdown_entry *const entries = ARENA_COPY(arena, from->entries, from->entry_count);

        key_copy(arena, &before, &from->key);
        copy->items[i] = (struct breakdown_item){before, entries, from->entry_count};
        for (size_t j = 0; j < from->entry_count; j++)
            entries[j].counts = ARENA_COPY(arena, entries[j].counts, entries[j].counter_count);
    }
    return copy;
}
