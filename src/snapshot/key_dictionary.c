#include "percore/snapshot/key_dictionary.h"

#include <string.h>

#include "percore/base/heap.h"

enum {
    MOST_KEYS = 4096, /* in a dictionary; twice as many are watched */
    MOST_NAME_BYTES = 512 << 10,
    FEWEST_MISSES = 8,
    /* A key is expected back for this many times as long as it has been around. */
    PATIENCE = 4,
};

struct key_use {
    uint64_t first_ns, last_ns, count;
    size_t number; /* of the key */
};

size_t key_dictionary_find(const struct key_table *dictionary, const struct key *key)
{
    const size_t number = key_table_find(dictionary, key);
    const struct key *const known = number == NO_KEY ? NULL : &dictionary->keys[number];

    return known && known->tid == key->tid && known->pid == key->pid &&
                   strcmp(known->name, key->name) == 0 &&
                   strcmp(known->command, key->command) == 0 &&
                   (!key->function || strcmp(known->function->detail, key->function->detail) == 0)
               ? number
               : NO_KEY;
}

static int compare_uses(const void *left, const void *right)
{
    const struct key_use *const a = left, *const b = right;

    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Returns what is known of the keys that are likely to come again, the most frequent first. */
static struct key_usage recurring(const struct key_usage *usage)
{
    struct arena scratch = {0};
    struct key_use *const order = ARENA_COPY(&scratch, usage->uses, usage->use_count);
    struct key_usage kept = {.miss_count = usage->miss_count, .now_ns = usage->now_ns};

    qsort(order, usage->use_count, sizeof(*order), compare_uses);
    for (struct key_use *use = order;
         use < order + usage->use_count && kept.use_count < MOST_KEYS &&
         kept.seen.name_bytes < MOST_NAME_BYTES;
         use++) {
        if (usage->now_ns - use->last_ns >= PATIENCE * (use->last_ns - use->first_ns))
            continue;
        use->number = key_table_put(&kept.seen, &usage->seen.keys[use->number]);
        *HEAP_PUSH(kept.uses, kept.use_count) = *use;
    }
    arena_free(&scratch);
    return kept;
}

bool key_usage_note(struct key_usage *usage, const struct breakdown *breakdown,
                    const struct key_table *dictionary)
{
    if (usage->now_ns < breakdown->period.to_ns)
        usage->now_ns = breakdown->period.to_ns;
    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct key *const key = &breakdown->items[i].key;

        if (usage->use_count >= (size_t)2 * MOST_KEYS ||
            usage->seen.name_bytes >= (size_t)2 * MOST_NAME_BYTES) {
            const struct key_usage kept = recurring(usage);

            key_usage_free(usage);
            *usage = kept;
        }

        const size_t number = key_table_put(&usage->seen, key);

        if (number == usage->use_count)
            *HEAP_PUSH(usage->uses, usage->use_count) =
                (struct key_use){.first_ns = usage->now_ns, .number = number};
        else
            usage->miss_count += key_dictionary_find(dictionary, key) == NO_KEY;
        usage->uses[number].last_ns = usage->now_ns;
        usage->uses[number].count++;
    }
    return usage->miss_count >= dictionary->count + FEWEST_MISSES;
}

struct key_table key_usage_dictionary(struct key_usage *usage)
{
    const struct key_usage kept = recurring(usage);

    usage->miss_count = 0;
    free(kept.uses);
    return kept.seen;
}

void key_usage_free(struct key_usage *usage)
{
    key_table_free(&usage->seen);
    free(usage->uses);
}
