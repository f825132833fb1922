#include "breakdown_rank.h"

#include <stdlib.h>

/* An item's place in an order. */
struct ranked_item {
    uint64_t first, second;
    size_t index;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_item *const a = left, *const b = right;

    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->second > b->second) - (a->second < b->second);
}

bool room_fits(struct room used, struct room room)
{
    return used.keys <= room.keys && used.entries <= room.entries && used.bytes <= room.bytes;
}

struct room room_part(struct room room, size_t numerator, size_t denominator)
{
    return (struct room){room.keys * numerator / denominator,
                         room.entries * numerator / denominator,
                         room.bytes * numerator / denominator};
}

/* A thread that starves or a cgroup with a quota may have little time, but is no small key. */
static uint64_t weight_of(enum breakdown_kind kind, const struct breakdown_item *item)
{
    uint64_t weight = 0;

    for (size_t i = 0; i < item->entry_count; i++)
        weight += breakdown_entry_count(&item->entries[i], breakdown_basis[kind]) +
                  breakdown_entry_count(&item->entries[i], KEY_WAIT_NS) +
                  breakdown_entry_count(&item->entries[i], KEY_PERIOD_NS);
    return weight;
}

size_t mark_small_keys(const struct breakdown *breakdown, enum key_kind kind, enum rivals rivals,
                       struct room room, bool *is_small)
{
    struct ranked_item *const order = must_have(calloc(breakdown->item_count + 1, sizeof(*order)));
    struct room used = {0};
    size_t count = 0, small_count = 0;

    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];
        const bool is_fixed = item->key.kind == KEY_OTHER || item->key.kind == KEY_IDLE;

        if (item->key.kind == kind || rivals == RIVALS_OF_ANY_KIND)
            order[count++] =
                (struct ranked_item){is_fixed ? 0 : ~weight_of(breakdown->kind, item), i, i};
    }
    qsort(order, count, sizeof(*order), compare_ranks);
    for (size_t i = 0; i < count; i++) {
        const struct breakdown_item *const item = &breakdown->items[order[i].index];

        used.keys++;
        used.entries += item->entry_count;
        used.bytes += key_name_bytes(&item->key);
        for (size_t j = 0; j < item->entry_count; j++)
            used.bytes += item->entries[j].counter_count * sizeof(struct key_count);
        is_small[order[i].index] = item->key.kind == kind && !room_fits(used, room);
        small_count += is_small[order[i].index];
    }
    free(order);
    return small_count;
}

void spread_last_names(struct key *keys, const uint64_t *named_at, size_t key_count)
{
    struct ranked_item *const order = must_have(calloc(key_count + 1, sizeof(*order)));

    for (enum key_kind kind = KEY_THREAD; kind <= KEY_PROCESS; kind++) {
        size_t count = 0;

        for (size_t i = 0; i < key_count; i++)
            if (keys[i].kind <= kind)
                order[count++] = (struct ranked_item){kind == KEY_THREAD ? keys[i].thread_serial
                                                                         : keys[i].process_serial,
                                                      ~named_at[i], i};
        qsort(order, count, sizeof(*order), compare_ranks);
        for (size_t i = 1; i < count; i++) {
            struct key *const key = &keys[order[i].index], *const later = &keys[order[i - 1].index];

            if (order[i].first == order[i - 1].first && kind == KEY_THREAD)
                key->name = later->name;
            else if (order[i].first == order[i - 1].first)
                key->command = later->command;
        }
    }
    free(order);
}
