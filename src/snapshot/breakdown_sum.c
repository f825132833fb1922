#include "percore/snapshot/breakdown_sum.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "breakdown_rank.h"
#include "percore/base/heap.h"
#include "percore/snapshot/key_table.h"

enum {
    /* A key with many CPUs, counters or long names takes more room, so these are limited too. */
    ENTRIES_PER_KEY = 8,
    BYTES_PER_KEY = 3072,
    /* Each kind of key may keep this fraction of the room, so that one round of folds will do. */
    SHARES_PER_ROOM = 3,
};

struct breakdown_sum {
    struct breakdown result; /* Its items are on the heap. */
    struct key_table keys;   /* in the order of the items */
    struct arena arena;      /* for entries and counts */
    size_t key_limit, entry_count;
    size_t count_bytes; /* in the arena, including arrays that were outgrown */
    uint64_t *named_at; /* by item: the number of the addition that last gave its names */
    size_t named_count;
    uint64_t addition;
};

struct breakdown_sum *breakdown_sum_new(enum breakdown_kind kind, size_t key_limit)
{
    struct breakdown_sum *const sum = must_have(calloc(1, sizeof(*sum)));

    sum->result.kind = kind;
    sum->key_limit = MAX(key_limit, 1);
    return sum;
}

struct breakdown_sum *breakdown_sum_for_storing(enum breakdown_kind kind)
{
    const bool is_of_code = kind == BREAKDOWN_FUNCTIONS || kind == BREAKDOWN_REGIONS;

    return breakdown_sum_new(kind, is_of_code ? STORED_CODE_LIMIT : STORED_KEY_LIMIT);
}

void breakdown_sum_free(struct breakdown_sum *sum)
{
    if (!sum)
        return;
    free(sum->result.items);
    free(sum->named_at);
    key_table_free(&sum->keys);
    arena_free(&sum->arena);
    free(sum);
}

static struct breakdown_item *item_of(struct breakdown_sum *sum, const struct key *key)
{
    const size_t index = key_table_put(&sum->keys, key);

    if (index == sum->result.item_count) {
        *HEAP_PUSH(sum->result.items, sum->result.item_count) = (struct breakdown_item){0};
        *HEAP_PUSH(sum->named_at, sum->named_count) = 0;
    }
    sum->result.items[index].key = sum->keys.keys[index];
    sum->named_at[index] = ++sum->addition;
    return &sum->result.items[index];
}

static struct breakdown_entry *entry_of(struct breakdown_sum *sum, struct breakdown_item *item,
                                        uint32_t cpu)
{
    size_t low = 0;

    for (size_t high = item->entry_count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (item->entries[middle].cpu < cpu)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == item->entry_count || item->entries[low].cpu != cpu) {
        ARENA_PUSH(&sum->arena, item->entries, item->entry_count)->cpu = cpu;
        memmove(item->entries + low + 1, item->entries + low,
                (item->entry_count - 1 - low) * sizeof(*item->entries));
        item->entries[low] = (struct breakdown_entry){.cpu = cpu};
        sum->entry_count++;
    }
    return &item->entries[low];
}

/* Returns the place of a counter in an entry. Counters in order are found at the `hint`. */
static size_t place_of(const struct breakdown_entry *entry, uint32_t counter, size_t hint)
{
    size_t place = hint && entry->counts[hint - 1].counter < counter ? hint : 0;

    while (place < entry->counter_count && entry->counts[place].counter < counter)
        place++;
    return place;
}

static void add_counts(struct breakdown_sum *sum, struct breakdown_entry *entry,
                       const struct key_count *counts, size_t counter_count)
{
    size_t new_count = 0;

    for (size_t i = 0, place = 0; i < counter_count; i++) {
        place = place_of(entry, counts[i].counter, place);
        new_count +=
            place >= entry->counter_count || entry->counts[place].counter != counts[i].counter;
    }
    if (new_count) {
        struct key_count *const grown =
            ARENA_NEW(&sum->arena, struct key_count, entry->counter_count + new_count);

        for (size_t i = 0; i < entry->counter_count; i++)
            grown[i] = entry->counts[i];
        entry->counts = grown;
        sum->count_bytes += (entry->counter_count + new_count) * sizeof(*grown);
    }
    for (size_t i = 0, place = 0; i < counter_count; i++) {
        place = place_of(entry, counts[i].counter, place);

        struct key_count *const total = &entry->counts[place];

        if (place == entry->counter_count || total->counter != counts[i].counter) {
            memmove(total + 1, total, (entry->counter_count++ - place) * sizeof(*total));
            *total = (struct key_count){.counter = counts[i].counter};
        }
        total->estimates |= counts[i].estimates;
        total->count += counts[i].count;
        total->covered += counts[i].covered;
        total->samples += counts[i].samples;
    }
}

static void add_item(struct breakdown_sum *sum, const struct key *key,
                     const struct breakdown_entry *entries, size_t entry_count)
{
    struct breakdown_item *const item = item_of(sum, key);

    for (size_t i = 0; i < entry_count; i++)
        add_counts(sum, entry_of(sum, item, entries[i].cpu), entries[i].counts,
                   entries[i].counter_count);
}

struct breakdown *breakdown_sum_result(struct breakdown_sum *sum)
{
    spread_last_names(sum->keys.keys, sum->named_at, sum->keys.count);
    for (size_t i = 0; i < sum->result.item_count; i++)
        sum->result.items[i].key = sum->keys.keys[i];
    return &sum->result;
}

/* Builds the sum anew, which frees old names and arrays. Each key is folded by its steps. */
static void rebuild(struct breakdown_sum *sum, const uint8_t *steps)
{
    const struct breakdown *const old = breakdown_sum_result(sum);
    struct breakdown_sum *const fresh = breakdown_sum_new(old->kind, sum->key_limit);

    for (size_t i = 0; i < old->item_count; i++) {
        const struct breakdown_item *const item = &old->items[i];
        struct key key = item->key;

        for (size_t step = 0; steps && step < steps[i]; step++)
            key = key_folded(&key);
        add_item(fresh, &key, item->entries, item->entry_count);
    }
    fresh->result.period = old->period;
    fresh->result.watched_ns = old->watched_ns;

    const struct breakdown_sum spare = *sum;

    *sum = *fresh;
    *fresh = spare;
    breakdown_sum_free(fresh);
}

static struct room room_used(const struct breakdown_sum *sum)
{
    return (struct room){sum->result.item_count, sum->entry_count,
                         sum->count_bytes + sum->keys.name_bytes};
}

/*
 * Folds one kind of key after another, the finest first, until the sum fits. So no command is lost
 * while folding processes would do. Returns false if `other` and `idle` alone are too much.
 */
static bool fold_into(struct breakdown_sum *sum, struct room room)
{
    for (struct room share = room_part(room, 1, SHARES_PER_ROOM);; share = room_part(share, 7, 8)) {
        for (enum key_kind kind = 0; kind < KEY_KIND_COUNT; kind++) {
            if (room_fits(room_used(sum), room))
                return true;
            if (kind == KEY_OTHER || kind == KEY_IDLE || kind == KEY_WHOLE_COMMAND)
                continue;

            uint8_t *const steps = must_have(calloc(sum->result.item_count + 1, 1));

            if (mark_small_keys(&sum->result, kind, share, steps))
                rebuild(sum, steps);
            free(steps);
        }
        if (!share.keys)
            return room_fits(room_used(sum), room);
    }
}

/* Folds down to half the limit, so that it is not needed again soon. */
static void keep_within_limit(struct breakdown_sum *sum)
{
    const struct room room = {sum->key_limit, sum->key_limit * ENTRIES_PER_KEY,
                              sum->key_limit * BYTES_PER_KEY};

    if (room_fits(room_used(sum), room))
        return;
    if (room_used(sum).bytes > room.bytes)
        rebuild(sum, NULL);
    /* On a very large machine, `other` and `idle` alone may have too many entries. */
    if (!fold_into(sum, room_part(room, 1, 2)))
        sum->key_limit *= 2;
}

void breakdown_sum_fold_crowds(struct breakdown_sum *sum, double fraction)
{
    const struct room room = {SIZE_MAX, (size_t)((double)sum->entry_count * fraction), SIZE_MAX};
    uint8_t *const steps = must_have(calloc(sum->result.item_count + 1, 1));

    mark_crowds(breakdown_sum_result(sum), room, steps);
    rebuild(sum, steps);
    free(steps);
}

void breakdown_sum_add(struct breakdown_sum *sum, const struct key *key, uint32_t cpu,
                       const struct key_count *counts, size_t counter_count)
{
    add_item(sum, key, &(struct breakdown_entry){cpu, (struct key_count *)counts, counter_count},
             1);
    keep_within_limit(sum);
}

void breakdown_sum_append(struct breakdown_sum *sum, const struct breakdown *later)
{
    for (size_t i = 0; i < later->item_count; i++) {
        const struct breakdown_item *const item = &later->items[i];

        add_item(sum, &item->key, item->entries, item->entry_count);
        keep_within_limit(sum);
    }
    if (!sum->result.period.to_ns)
        sum->result.period.from_ns = later->period.from_ns;
    sum->result.period.to_ns = later->period.to_ns;
    sum->result.watched_ns += later->watched_ns;
}
