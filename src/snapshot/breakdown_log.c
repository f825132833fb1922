/*
 * Tier 0 has single intervals, and each block of a higher tier sums FAN_OUT blocks of the tier
 * below. A block that has been summed may be dropped, so old times are known ever more coarsely.
 */
#include "percore/snapshot/breakdown_log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "percore/base/heap.h"
#include "percore/snapshot/breakdown_sum.h"

enum {
    FAN_OUT = 8,
    TIER_COUNT = 12, /* This reaches for decades at the shortest interval. */
};

struct block {
    struct arena arena;
    const struct breakdown *breakdown;
    size_t bytes;
};

struct tier {
    struct block *blocks; /* oldest first */
    size_t count;
    size_t summed_count; /* The first blocks are part of a block of the next tier. */
    size_t summed_bytes;
};

struct breakdown_log {
    struct breakdown_store store; /* It comes first, so that its address is the log's. */
    pthread_mutex_t lock;
    size_t budget_bytes, bytes;
    struct tier tiers[BREAKDOWN_KIND_COUNT][TIER_COUNT];
    uint64_t newest_ns[BREAKDOWN_KIND_COUNT];
};

static struct block block_of(const struct breakdown *breakdown)
{
    struct block block = {.bytes = 8192};

    block.breakdown = breakdown_copy(&block.arena, breakdown);
    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        block.bytes += sizeof(*item) + item->entry_count * sizeof(*item->entries);
        for (size_t j = 0; j < item->entry_count; j++)
            block.bytes += item->entries[j].counter_count * sizeof(struct key_count);
    }
    return block;
}

/* Returns the first block of a tier that ends after a time, or NULL. */
static const struct breakdown *first_after(const struct tier *tier, uint64_t time_ns)
{
    size_t low = 0;

    for (size_t high = tier->count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (tier->blocks[middle].breakdown->period.to_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tier->count ? tier->blocks[low].breakdown : NULL;
}

static const struct breakdown *find(struct breakdown_store *store, struct arena *arena,
                                    enum breakdown_kind kind, struct period window)
{
    struct breakdown_log *const log = (struct breakdown_log *)store;
    const struct breakdown *best = NULL;

    pthread_mutex_lock(&log->lock);
    for (size_t i = 0; i < TIER_COUNT; i++) {
        const struct breakdown *const next = first_after(&log->tiers[kind][i], window.from_ns);

        /* A finer tier may have dropped this time, and then begins later. */
        if (next &&
            (!best ||
             (best->period.from_ns > window.from_ns &&
              next->period.from_ns < best->period.from_ns) ||
             (next->period.from_ns == best->period.from_ns &&
              next->period.from_ns >= window.from_ns && next->period.to_ns <= window.to_ns)))
            best = next;
    }
    best = best ? breakdown_copy(arena, best) : NULL;
    pthread_mutex_unlock(&log->lock);
    return best;
}

static uint64_t newest_ns(struct breakdown_store *store, enum breakdown_kind kind)
{
    struct breakdown_log *const log = (struct breakdown_log *)store;

    pthread_mutex_lock(&log->lock);

    const uint64_t time_ns = log->newest_ns[kind];

    pthread_mutex_unlock(&log->lock);
    return time_ns;
}

struct breakdown_log *breakdown_log_new(size_t budget_bytes)
{
    struct breakdown_log *const log = must_have(calloc(1, sizeof(*log)));

    log->store = (struct breakdown_store){newest_ns, find};
    log->budget_bytes = budget_bytes;
    pthread_mutex_init(&log->lock, NULL);
    return log;
}

void breakdown_log_free(struct breakdown_log *log)
{
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++) {
        for (struct tier *tier = log->tiers[kind]; tier < log->tiers[kind] + TIER_COUNT; tier++) {
            for (size_t i = 0; i < tier->count; i++)
                arena_free(&tier->blocks[i].arena);
            free(tier->blocks);
        }
    }
    free(log);
}

/* Drops the oldest blocks that make up one sum, from the tier in which such take the most room. */
static bool drop_oldest(struct breakdown_log *log)
{
    struct tier *fullest = log->tiers[0];

    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        for (struct tier *tier = log->tiers[kind]; tier < log->tiers[kind] + TIER_COUNT; tier++)
            if (tier->summed_count > FAN_OUT &&
                (fullest->summed_count <= FAN_OUT || tier->summed_bytes > fullest->summed_bytes))
                fullest = tier;
    if (fullest->summed_count <= FAN_OUT)
        return false;
    for (size_t i = 0; i < FAN_OUT; i++) {
        log->bytes -= fullest->blocks[i].bytes;
        fullest->summed_bytes -= fullest->blocks[i].bytes;
        arena_free(&fullest->blocks[i].arena);
    }
    fullest->count -= FAN_OUT;
    fullest->summed_count -= FAN_OUT;
    memmove(fullest->blocks, fullest->blocks + FAN_OUT, fullest->count * sizeof(struct block));
    return true;
}

static void push(struct breakdown_log *log, struct tier *tier, const struct breakdown *breakdown)
{
    const struct block block = block_of(breakdown);

    pthread_mutex_lock(&log->lock);
    *HEAP_PUSH(tier->blocks, tier->count) = block;
    log->bytes += block.bytes;
    log->newest_ns[breakdown->kind] = breakdown->period.to_ns;
    while (log->bytes > log->budget_bytes && drop_oldest(log))
        continue;
    pthread_mutex_unlock(&log->lock);
}

/* Only the appending thread changes the log, so it reads it without the lock. */
void breakdown_log_append(struct breakdown_log *log, const struct breakdown *breakdown)
{
    struct tier *const tiers = log->tiers[breakdown->kind];

    push(log, tiers, breakdown);
    for (struct tier *tier = tiers;
         tier + 1 < tiers + TIER_COUNT && tier->count - tier->summed_count == FAN_OUT; tier++) {
        struct breakdown_sum *const sum = breakdown_sum_new(breakdown->kind, STORED_KEY_LIMIT);
        size_t bytes = 0;

        for (size_t i = tier->summed_count; i < tier->count; i++) {
            breakdown_sum_append(sum, tier->blocks[i].breakdown);
            bytes += tier->blocks[i].bytes;
        }
        push(log, tier + 1, breakdown_sum_result(sum));
        tier->summed_count += FAN_OUT;
        tier->summed_bytes += bytes;
        breakdown_sum_free(sum);
    }
}

struct breakdown_store *breakdown_log_store(struct breakdown_log *log)
{
    return &log->store;
}
