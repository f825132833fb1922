#include "percore/snapshot/breakdown_sum.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "percore/base/heap.h"

enum {
    FEWEST_SLOTS = 64,
    /* A key that runs on many CPUs takes more room, so the entries are limited too. */
    ENTRIES_PER_KEY = 8,
};

struct breakdown_sum {
    struct breakdown result; /* Its items are on the heap, and all else is in the arena. */
    struct arena arena;
    size_t key_limit, entry_count;
    uint64_t *named_at; /* by item: the number of the addition that last gave its names */
    size_t named_count;
    uint64_t addition;
    uint32_t *slots; /* a hash table of item numbers, counted from 1 */
    size_t slot_count;
};

struct breakdown_sum *breakdown_sum_new(enum breakdown_kind kind, size_t key_limit)
{
    struct breakdown_sum *const sum = must_have(calloc(1, sizeof(*sum)));

    sum->result.kind = kind;
    sum->key_limit = key_limit;
    return sum;
}

void breakdown_sum_free(struct breakdown_sum *sum)
{
    if (!sum)
        return;
    free(sum->result.items);
    free(sum->named_at);
    free(sum->slots);
    arena_free(&sum->arena);
    free(sum);
}

static uint32_t *slot_of(const struct breakdown_sum *sum, const struct key *key)
{
    for (size_t place = key_hash(key);; place++) {
        uint32_t *const slot = &sum->slots[place & (sum->slot_count - 1)];

        if (!*slot || key_equal(&sum->result.items[*slot - 1].key, key))
            return slot;
    }
}

static void keep_slots_half_free(struct breakdown_sum *sum)
{
    if (2 * sum->result.item_count < sum->slot_count)
        return;
    free(sum->slots);
    sum->slot_count = MAX(2 * sum->slot_count, FEWEST_SLOTS);
    sum->slots = must_have(calloc(sum->slot_count, sizeof(*sum->slots)));
    for (size_t i = 0; i < sum->result.item_count; i++)
        *slot_of(sum, &sum->result.items[i].key) = (uint32_t)i + 1;
}

/* Returns a name that lasts as long as the arena. It is copied only if `kept` differs. */
static const char *keep_name(struct arena *arena, const char *kept, const char *name)
{
    return kept && strcmp(kept, name) == 0 ? kept : arena_strdup(arena, name);
}

static struct key keep_key(struct arena *arena, const struct key *kept, struct key key)
{
    key.name = keep_name(arena, kept->name, key.name);
    key.command = keep_name(arena, kept->command, key.command);
    key.cgroup = keep_name(arena, kept->cgroup, key.cgroup);
    return key;
}

static struct breakdown_item *item_of(struct breakdown_sum *sum, const struct key *key)
{
    struct breakdown *const result = &sum->result;

    keep_slots_half_free(sum);

    uint32_t *const slot = slot_of(sum, key);

    if (!*slot) {
        /* Neighbours often have the same command and cgroup, and then share those names. */
        const struct key before =
            result->item_count ? result->items[result->item_count - 1].key : key_idle();

        *HEAP_PUSH(result->items, result->item_count) = (struct breakdown_item){.key = before};
        *HEAP_PUSH(sum->named_at, sum->named_count) = 0;
        *slot = (uint32_t)result->item_count;
    }

    struct breakdown_item *const item = &result->items[*slot - 1];

    item->key = keep_key(&sum->arena, &item->key, *key);
    sum->named_at[*slot - 1] = ++sum->addition;
    return item;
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

static void add_counts(struct arena *arena, struct breakdown_entry *entry,
                       const struct key_count *counts, size_t counter_count)
{
    size_t new_count = 0;

    for (size_t i = 0; i < counter_count; i++)
        new_count += !breakdown_entry_find(entry, counts[i].counter);
    if (new_count) {
        struct key_count *const grown =
            ARENA_NEW(arena, struct key_count, entry->counter_count + new_count);

        for (size_t i = 0; i < entry->counter_count; i++)
            grown[i] = entry->counts[i];
        entry->counts = grown;
    }
    for (const struct key_count *gain = counts; gain < counts + counter_count; gain++) {
        struct key_count *total = entry->counts, *const end = total + entry->counter_count;

        while (total < end && total->counter < gain->counter)
            total++;
        if (total == end || total->counter != gain->counter) {
            memmove(total + 1, total, (size_t)(end - total) * sizeof(*total));
            *total = (struct key_count){.counter = gain->counter};
            entry->counter_count++;
        }
        total->estimates |= gain->estimates;
        total->count += gain->count;
        total->covered += gain->covered;
    }
}

static void add_item(struct breakdown_sum *sum, const struct key *key,
                     const struct breakdown_entry *entries, size_t entry_count)
{
    struct breakdown_item *const item = item_of(sum, key);

    for (size_t i = 0; i < entry_count; i++)
        add_counts(&sum->arena, entry_of(sum, item, entries[i].cpu), entries[i].counts,
                   entries[i].counter_count);
}

/* An item's place in an order. */
struct ranked_item {
    uint64_t first, second;
    struct key *key;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked_item *const a = left, *const b = right;

    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->second > b->second) - (a->second < b->second);
}

/* Gives all keys of one process, or else of one thread, the name that was added last. */
static void spread_last_names(struct breakdown_sum *sum, bool of_process)
{
    struct ranked_item *const order = must_have(calloc(sum->result.item_count + 1, sizeof(*order)));
    size_t count = 0;

    for (size_t i = 0; i < sum->result.item_count; i++) {
        struct key *const key = &sum->result.items[i].key;

        if (key->kind <= (of_process ? KEY_PROCESS : KEY_THREAD))
            order[count++] = (struct ranked_item){
                of_process ? key->process_serial : key->thread_serial, ~sum->named_at[i], key};
    }
    qsort(order, count, sizeof(*order), compare_ranks);
    for (size_t i = 1; i < count; i++) {
        if (order[i].first == order[i - 1].first && of_process)
            order[i].key->command = order[i - 1].key->command;
        else if (order[i].first == order[i - 1].first)
            order[i].key->name = order[i - 1].key->name;
    }
    free(order);
}

struct breakdown *breakdown_sum_result(struct breakdown_sum *sum)
{
    spread_last_names(sum, true);
    spread_last_names(sum, false);
    return &sum->result;
}

/* A thread that starves has little time, but must not be taken for a small one. */
static uint64_t weight_of(enum breakdown_kind kind, const struct breakdown_item *item)
{
    uint64_t weight = 0;

    for (size_t i = 0; i < item->entry_count; i++)
        weight += breakdown_entry_count(&item->entries[i], breakdown_basis[kind]) +
                  breakdown_entry_count(&item->entries[i], KEY_WAIT_NS);
    return weight;
}

/* Folds all but the `kept` largest keys by one step. Returns false if none could be folded. */
static bool fold_once(struct breakdown_sum *sum, size_t kept)
{
    const struct breakdown *const old = breakdown_sum_result(sum);
    struct breakdown_sum *const fresh = breakdown_sum_new(old->kind, sum->key_limit);
    struct ranked_item *const order = must_have(calloc(old->item_count, sizeof(*order)));
    bool has_folded = false;

    for (size_t i = 0; i < old->item_count; i++)
        order[i] = (struct ranked_item){~weight_of(old->kind, &old->items[i]), i, NULL};
    qsort(order, old->item_count, sizeof(*order), compare_ranks);
    for (size_t i = 0; i < old->item_count; i++) {
        const struct breakdown_item *const item = &old->items[order[i].second];
        const bool folds = i >= kept && item->key.kind != KEY_OTHER && item->key.kind != KEY_IDLE;
        const struct key key = folds ? key_folded(&item->key) : item->key;

        add_item(fresh, &key, item->entries, item->entry_count);
        has_folded |= folds;
    }
    free(order);
    fresh->result.period = old->period;
    fresh->result.watched_ns = old->watched_ns;

    const struct breakdown_sum spare = *sum;

    *sum = *fresh;
    *fresh = spare;
    breakdown_sum_free(fresh);
    return has_folded;
}

static bool exceeds(const struct breakdown_sum *sum, size_t key_count)
{
    return sum->result.item_count > key_count || sum->entry_count > ENTRIES_PER_KEY * key_count;
}

/* Folds down to half the limit, so that it is not needed again soon. */
static void keep_within_limit(struct breakdown_sum *sum)
{
    if (!exceeds(sum, sum->key_limit))
        return;
    for (size_t kept = MIN(sum->key_limit / 4, sum->result.item_count / 2);
         exceeds(sum, sum->key_limit / 2);) {
        if (fold_once(sum, kept))
            continue;
        /* On a very large machine, `other` and `idle` alone may have too many entries. */
        if (!kept)
            sum->key_limit *= 2;
        kept /= 2;
    }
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
    for (const struct breakdown_item *item = later->items; item < later->items + later->item_count;
         item++) {
        add_item(sum, &item->key, item->entries, item->entry_count);
        keep_within_limit(sum);
    }
    if (!sum->result.period.to_ns)
        sum->result.period.from_ns = later->period.from_ns;
    sum->result.period.to_ns = later->period.to_ns;
    sum->result.watched_ns += later->watched_ns;
}

struct breakdown *breakdown_copy(struct arena *arena, const struct breakdown *original)
{
    struct breakdown *const copy = ARENA_COPY(arena, original, 1);
    struct key before = key_idle();

    copy->items = ARENA_NEW(arena, struct breakdown_item, original->item_count);
    for (size_t i = 0; i < copy->item_count; i++) {
        const struct breakdown_item *const from = &original->items[i];
        struct breakdown_entry *const entries = ARENA_COPY(arena, from->entries, from->entry_count);

        before = keep_key(arena, &before, from->key);
        copy->items[i] = (struct breakdown_item){before, entries, from->entry_count};
        for (size_t j = 0; j < from->entry_count; j++)
            entries[j].counts = ARENA_COPY(arena, entries[j].counts, entries[j].counter_count);
    }
    return copy;
}

/* A breakdown belongs to a window that holds its middle. One that is longer belongs to it too. */
static bool belongs(struct period part, struct period window, bool is_first)
{
    const uint64_t middle_ns = part.from_ns + (part.to_ns - part.from_ns) / 2;

    if (is_first && part.from_ns < window.to_ns && part.to_ns >= window.to_ns)
        return true;
    return middle_ns >= window.from_ns && middle_ns <= window.to_ns;
}

const struct breakdown *breakdown_of_window(struct arena *arena, const struct history *history,
                                            enum breakdown_kind kind, struct period window)
{
    struct breakdown_store *const store = history->breakdowns;
    const uint64_t newest_ns = store ? store->newest_ns(store, kind) : 0;

    if (!newest_ns)
        return NULL;
    window.to_ns = MAX(MIN(window.to_ns, newest_ns), 1);
    window.from_ns = MIN(window.from_ns, window.to_ns - 1);

    struct breakdown_sum *const sum = breakdown_sum_new(kind, WINDOW_KEY_LIMIT);

    for (uint64_t reached_ns = window.from_ns; reached_ns < window.to_ns;) {
        struct arena scratch = {0};
        const struct breakdown *const part =
            store->find(store, &scratch, kind, (struct period){reached_ns, window.to_ns});

        if (part && part->period.from_ns >= sum->result.period.to_ns &&
            belongs(part->period, window, !sum->result.period.to_ns))
            breakdown_sum_append(sum, part);
        reached_ns = part ? part->period.to_ns : window.to_ns;
        arena_free(&scratch);
    }

    const struct breakdown *const result =
        sum->result.period.to_ns ? breakdown_copy(arena, breakdown_sum_result(sum)) : NULL;

    breakdown_sum_free(sum);
    return result;
}

uint64_t breakdown_next_ns(const struct history *history, enum breakdown_kind kind,
                           uint64_t time_ns)
{
    struct breakdown_store *const store = history->breakdowns;
    struct arena scratch = {0};
    const struct breakdown *const next =
        store ? store->find(store, &scratch, kind, (struct period){time_ns, time_ns}) : NULL;
    const uint64_t end_ns = next ? next->period.to_ns : 0;

    arena_free(&scratch);
    return end_ns;
}
