/*
 * Tier 0 has single intervals, and each block of a higher tier sums FAN_OUT blocks of the tier
 * below. A block that has been summed may be dropped, so old times are known ever more coarsely.
 */
#include "percore/snapshot/breakdown_log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/heap.h"
#include "percore/snapshot/breakdown_codec.h"
#include "percore/snapshot/breakdown_sum.h"
#include "percore/snapshot/key_dictionary.h"

enum {
    FAN_OUT = 8,
    TIER_COUNT = 12, /* This reaches for decades at the shortest interval. */
    HEAP_OVERHEAD_BYTES = 32,
};

struct dictionary {
    struct key_table keys;
    size_t user_count; /* its blocks, and the log while it is the newest */
};

/* An encoded breakdown. */
struct block {
    struct period period;
    uint64_t watched_ns;
    uint64_t sum_from_ns; /* the start of the block of the next tier that holds it */
    struct dictionary *dictionary;
    size_t user_count; /* its tier, and a reader that is decoding it */
    size_t length;
    uint8_t bytes[];
};

struct tier {
    struct block **blocks; /* oldest first */
    size_t count;
    size_t summed_count; /* The first blocks are part of a block of the next tier. */
    size_t spared_count; /* The first of those are kept only for a follower. */
    size_t bytes;
};

struct breakdown_log {
    struct breakdown_store store; /* It comes first, so that its address is the log's. */
    pthread_mutex_t lock;
    pthread_mutex_t appending; /* Two threads append, and readers need not wait for them. */
    size_t budget_bytes, bytes;
    struct tier tiers[BREAKDOWN_KIND_COUNT][TIER_COUNT];
    uint64_t newest_ns[BREAKDOWN_KIND_COUNT];
    uint64_t followed_ns[BREAKDOWN_KIND_COUNT][FOLLOWER_COUNT];
    struct key_usage usage;
    struct dictionary *dictionary;
};

static size_t dictionary_bytes(const struct key_table *keys)
{
    return keys->count * sizeof(*keys->keys) + keys->slot_count * sizeof(*keys->slots) +
           2 * keys->name_bytes;
}

static size_t block_bytes(const struct block *block)
{
    return sizeof(*block) + block->length + HEAP_OVERHEAD_BYTES;
}

static void release_dictionary(struct breakdown_log *log, struct dictionary *dictionary)
{
    if (--dictionary->user_count)
        return;
    log->bytes -= dictionary_bytes(&dictionary->keys);
    key_table_free(&dictionary->keys);
    free(dictionary);
}

static void release_block(struct breakdown_log *log, struct block *block)
{
    if (--block->user_count)
        return;
    log->bytes -= block_bytes(block);
    release_dictionary(log, block->dictionary);
    free(block);
}

static const struct breakdown *decode(struct arena *arena, enum breakdown_kind kind,
                                      const struct block *block)
{
    struct breakdown *const breakdown = ARENA_NEW(arena, struct breakdown, 1);

    *breakdown = (struct breakdown){kind, block->period, .watched_ns = block->watched_ns};
    breakdown_decode(arena, byte_cursor_over(block->bytes, block->length), &block->dictionary->keys,
                     SIZE_MAX, breakdown);
    return breakdown;
}

/* Returns the first block of a tier that ends after a time, or NULL. */
static struct block *first_after(const struct tier *tier, uint64_t time_ns)
{
    size_t low = 0;

    for (size_t high = tier->count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (tier->blocks[middle]->period.to_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tier->count ? tier->blocks[low] : NULL;
}

static bool is_better(struct period coarser, struct period finer, struct period window)
{
    /* The finer tier may have dropped the start of the window. */
    if (finer.from_ns > window.from_ns && coarser.from_ns < finer.from_ns)
        return true;
    return coarser.from_ns == finer.from_ns && coarser.from_ns >= window.from_ns &&
           coarser.to_ns <= window.to_ns;
}

static const struct breakdown *find(struct breakdown_store *store, struct arena *arena,
                                    enum breakdown_kind kind, struct period window)
{
    struct breakdown_log *const log = (struct breakdown_log *)store;
    struct block *best = NULL;

    pthread_mutex_lock(&log->lock);
    for (size_t i = 0; i < TIER_COUNT; i++) {
        struct block *const next = first_after(&log->tiers[kind][i], window.from_ns);

        if (next && (!best || is_better(next->period, best->period, window)))
            best = next;
    }
    if (best)
        best->user_count++;
    pthread_mutex_unlock(&log->lock);
    if (!best)
        return NULL;

    /* The trackers must not wait while a large block is decoded. */
    const struct breakdown *const breakdown = decode(arena, kind, best);

    pthread_mutex_lock(&log->lock);
    release_block(log, best);
    pthread_mutex_unlock(&log->lock);
    return breakdown;
}

static uint64_t newest_ns(struct breakdown_store *store, enum breakdown_kind kind)
{
    struct breakdown_log *const log = (struct breakdown_log *)store;

    pthread_mutex_lock(&log->lock);

    const uint64_t time_ns = log->newest_ns[kind];

    pthread_mutex_unlock(&log->lock);
    return time_ns;
}

static void keep_after(struct breakdown_store *store, enum breakdown_follower follower,
                       enum breakdown_kind kind, uint64_t time_ns)
{
    struct breakdown_log *const log = (struct breakdown_log *)store;

    pthread_mutex_lock(&log->lock);
    log->followed_ns[kind][follower] = time_ns;
    pthread_mutex_unlock(&log->lock);
}

static void renew_dictionary(struct breakdown_log *log)
{
    struct dictionary *const dictionary = must_have(malloc(sizeof(*dictionary)));

    *dictionary = (struct dictionary){key_usage_dictionary(&log->usage), 1};
    pthread_mutex_lock(&log->lock);
    if (log->dictionary)
        release_dictionary(log, log->dictionary);
    log->dictionary = dictionary;
    log->bytes += dictionary_bytes(&dictionary->keys);
    pthread_mutex_unlock(&log->lock);
}

struct breakdown_log *breakdown_log_new(size_t budget_bytes)
{
    struct breakdown_log *const log = must_have(calloc(1, sizeof(*log)));

    log->store = (struct breakdown_store){newest_ns, find, keep_after};
    log->budget_bytes = budget_bytes;
    pthread_mutex_init(&log->lock, NULL);
    pthread_mutex_init(&log->appending, NULL);
    renew_dictionary(log);
    return log;
}

void breakdown_log_free(struct breakdown_log *log)
{
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        for (struct tier *tier = log->tiers[kind]; tier < log->tiers[kind] + TIER_COUNT; tier++) {
            for (size_t i = 0; i < tier->count; i++)
                release_block(log, tier->blocks[i]);
            free(tier->blocks);
        }
    }
    release_dictionary(log, log->dictionary);
    key_usage_free(&log->usage);
    free(log);
}

/* A tier keeps its newest sum's blocks, and reaches at least as far back as the tier below. */
static bool may_drop(const struct tier *tier, const struct tier *below)
{
    return tier->summed_count - tier->spared_count > FAN_OUT &&
           (!below || tier->blocks[tier->spared_count + FAN_OUT]->period.from_ns <=
                          below->blocks[below->spared_count]->sum_from_ns);
}

/* A follower that has taken a part of a sum needs the blocks that make up the rest. */
static bool is_needed(const uint64_t *followed_ns, const struct block *block)
{
    for (size_t i = 0; i < FOLLOWER_COUNT; i++)
        if (block->sum_from_ns < followed_ns[i] && followed_ns[i] <= block->period.from_ns)
            return true;
    return false;
}

/* Drops the oldest blocks that make up one sum, from the tier that takes the most room. */
static bool drop_oldest(struct breakdown_log *log)
{
    struct tier *fullest = NULL;
    const uint64_t *followed_ns = NULL;

    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        for (size_t i = 0; i < TIER_COUNT; i++) {
            struct tier *const tier = &log->tiers[kind][i];

            if (may_drop(tier, i ? tier - 1 : NULL) && (!fullest || tier->bytes > fullest->bytes)) {
                fullest = tier;
                followed_ns = log->followed_ns[kind];
            }
        }
    }
    if (!fullest)
        return false;

    struct block **const blocks = fullest->blocks;
    const size_t end = fullest->spared_count + FAN_OUT;
    size_t spared = 0;

    for (size_t i = 0; i < end; i++) {
        if (is_needed(followed_ns, blocks[i])) {
            blocks[spared++] = blocks[i];
        } else {
            fullest->bytes -= block_bytes(blocks[i]);
            release_block(log, blocks[i]);
        }
    }
    memmove(blocks + spared, blocks + end, (fullest->count - end) * sizeof(struct block *));
    fullest->spared_count = spared;
    fullest->count -= end - spared;
    fullest->summed_count -= end - spared;
    return true;
}

static void push(struct breakdown_log *log, struct tier *tier, const struct breakdown *breakdown)
{
    struct byte_buffer buffer = {0};

    byte_buffer_reserve(&buffer, 0);
    breakdown_encode(&buffer, breakdown, &log->dictionary->keys);

    struct block *const block = must_have(malloc(sizeof(*block) + buffer.count));
    const struct period first = tier->count > tier->summed_count
                                    ? tier->blocks[tier->summed_count]->period
                                    : breakdown->period;

    *block = (struct block){
        breakdown->period, breakdown->watched_ns, first.from_ns, log->dictionary, 1, buffer.count};
    memcpy(block->bytes, buffer.at, buffer.count);
    free(buffer.at);
    pthread_mutex_lock(&log->lock);
    *HEAP_PUSH(tier->blocks, tier->count) = block;
    log->dictionary->user_count++;
    tier->bytes += block_bytes(block);
    log->bytes += block_bytes(block);
    log->newest_ns[breakdown->kind] = breakdown->period.to_ns;
    while (log->bytes > log->budget_bytes && drop_oldest(log))
        continue;
    pthread_mutex_unlock(&log->lock);
}

/* Only an appending thread changes the tiers, so it reads them without the readers' lock. */
void breakdown_log_append(struct breakdown_log *log, const struct breakdown *breakdown)
{
    struct tier *const tiers = log->tiers[breakdown->kind];

    pthread_mutex_lock(&log->appending);
    if (key_usage_note(&log->usage, breakdown, &log->dictionary->keys))
        renew_dictionary(log);
    push(log, tiers, breakdown);
    for (struct tier *tier = tiers;
         tier + 1 < tiers + TIER_COUNT && tier->count - tier->summed_count == FAN_OUT; tier++) {
        struct breakdown_sum *const sum = breakdown_sum_for_storing(breakdown->kind);

        for (size_t i = tier->summed_count; i < tier->count; i++) {
            struct arena scratch = {0};

            breakdown_sum_append(sum, decode(&scratch, breakdown->kind, tier->blocks[i]));
            arena_free(&scratch);
        }
        push(log, tier + 1, breakdown_sum_result(sum));
        tier->summed_count += FAN_OUT;
        breakdown_sum_free(sum);
    }
    pthread_mutex_unlock(&log->appending);
}

struct breakdown_store *breakdown_log_store(struct breakdown_log *log)
{
    return &log->store;
}
