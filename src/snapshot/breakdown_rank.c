#include "breakdown_rank.h"

#include <stdlib.h>

#include "percore/snapshot/key_table.h"

enum {
    CROWD = 8, /* Folding fewer keys would cost their names and save little. */
};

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

static uint64_t samples_of(const struct breakdown_entry *entry)
{
    uint64_t samples = 0;

    for (size_t i = 0; i < entry->counter_count; i++)
        samples += entry->counts[i].samples;
    return samples;
}

/*
 * A thread that starves, a cgroup with a quota or a function with most misses may have little
 * time, but is no small key.
 */
static uint64_t weight_of(enum breakdown_kind kind, const struct breakdown_item *item)
{
    uint64_t weight = 0;

    for (const struct breakdown_entry *entry = item->entries;
         entry < item->entries + item->entry_count; entry++)
        weight += kind == BREAKDOWN_FUNCTIONS
                      ? samples_of(entry)
                      : breakdown_entry_count(entry, breakdown_basis[kind]) +
                            breakdown_entry_count(entry, KEY_WAIT_NS) +
                            breakdown_entry_count(entry, KEY_PERIOD_NS);
    return weight;
}

size_t mark_small_keys(const struct breakdown *breakdown, enum key_kind kind, struct room room,
                       uint8_t *steps)
{
    struct ranked_item *const order = must_have(calloc(breakdown->item_count + 1, sizeof(*order)));
    struct room used = {0};
    size_t count = 0, small_count = 0;

    for (size_t i = 0; i < breakdown->item_count; i++)
        if (breakdown->items[i].key.kind == kind)
            order[count++] =
                (struct ranked_item){~weight_of(breakdown->kind, &breakdown->items[i]), i, i};
    qsort(order, count, sizeof(*order), compare_ranks);
    for (size_t i = 0; i < count; i++) {
        const struct breakdown_item *const item = &breakdown->items[order[i].index];

        used.keys++;
        used.entries += item->entry_count;
        used.bytes += key_name_bytes(&item->key);
        for (size_t j = 0; j < item->entry_count; j++)
            used.bytes += item->entries[j].counter_count * sizeof(struct key_count);
        steps[order[i].index] = !room_fits(used, room);
        small_count += steps[order[i].index];
    }
    free(order);
    return small_count;
}

struct process_size {
    size_t small_key_count;
    bool has_large_key;
    size_t command; /* its number, if it has no large key */
};

void mark_crowds(const struct breakdown *breakdown, struct room room, uint8_t *steps)
{
    const size_t count = breakdown->item_count;
    struct arena scratch = {0};
    struct key_table processes = {0}, commands = {0};
    struct process_size *const sizes = ARENA_NEW(&scratch, struct process_size, count);
    size_t *const process_of = ARENA_NEW(&scratch, size_t, count);
    size_t *const small_process_counts = ARENA_NEW(&scratch, size_t, count);

    mark_small_keys(breakdown, KEY_THREAD, room, steps);
    mark_small_keys(breakdown, KEY_PROCESS, room, steps);
    for (size_t i = 0; i < count; i++) {
        const struct key *const key = &breakdown->items[i].key;
        const struct key process = key->kind == KEY_THREAD ? key_folded(key) : *key;

        process_of[i] = key_table_put(&processes, &process);
        sizes[process_of[i]].small_key_count += steps[i];
        sizes[process_of[i]].has_large_key |= !steps[i];
    }
    for (size_t i = 0; i < processes.count; i++) {
        const struct key command = key_folded(&processes.keys[i]);

        if (!sizes[i].has_large_key)
            small_process_counts[sizes[i].command = key_table_put(&commands, &command)]++;
    }
    for (size_t i = 0; i < count; i++) {
        const struct process_size *const size = &sizes[process_of[i]];
        const enum key_kind kind = breakdown->items[i].key.kind;

        if (!size->has_large_key && small_process_counts[size->command] >= CROWD)
            steps[i] = (uint8_t)(KEY_COMMAND - kind);
        else if (kind != KEY_THREAD || size->small_key_count < CROWD)
            steps[i] = 0;
    }
    key_table_free(&processes);
    key_table_free(&commands);
    arena_free(&scratch);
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
