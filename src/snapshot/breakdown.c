#include "percore/snapshot/breakdown.h"

const enum key_quantity breakdown_basis[BREAKDOWN_KIND_COUNT] = {
    [BREAKDOWN_TASKS] = KEY_TIME_NS,
    [BREAKDOWN_CGROUPS] = KEY_POLLED_NS,
    [BREAKDOWN_IRQS] = KEY_INTERRUPTS,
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
