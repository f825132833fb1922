/*
 * Each slot is a sequence lock: its stamp is 0 while it is written, and a reader that finds the
 * stamp changed after copying tries again. Every word is atomic, so a torn copy is no data race.
 */
#include "percore/snapshot/ring.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FEWEST_SLOTS = 4,
    WORDS_PER_READING = sizeof(struct reading) / sizeof(uint64_t),
};

struct ring_slot {
    _Atomic uint64_t stamp; /* The snapshot's sequence number, plus 1. */
    const struct schema *_Atomic schema;
    _Atomic uint64_t time_ns;
    _Atomic uint64_t words[];
};

struct ring {
    struct history history; /* It comes first, so that its address is the ring's. */
    size_t budget_bytes, slot_bytes, slot_count;
    unsigned char *slots;
    uint64_t first_held; /* Older snapshots were dropped when the slots grew. */
    _Atomic uint64_t written;
    struct snapshot *kept; /* The copies that ring_keep made, oldest first. */
    size_t kept_count;
};

#define LOAD(atomic) atomic_load_explicit(&(atomic), memory_order_acquire)
#define STORE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_release)

static struct ring_slot *slot_of(const struct ring *ring, uint64_t number)
{
    return (struct ring_slot *)(ring->slots + number % ring->slot_count * ring->slot_bytes);
}

/* The slot that the writer takes next does not count as held. */
static uint64_t oldest_held(const struct ring *ring, uint64_t written)
{
    return MAX(ring->first_held, written < ring->slot_count ? 0 : written - ring->slot_count + 1);
}

/* A slot that has been overwritten reads as time 0, older than any other. */
static uint64_t time_of(const struct ring *ring, uint64_t number)
{
    const struct ring_slot *const slot = slot_of(ring, number);
    const uint64_t time_ns = LOAD(slot->time_ns);

    return LOAD(slot->stamp) == number + 1 ? time_ns : 0;
}

static bool copy_slot(const struct ring *ring, uint64_t number, struct snapshot *snapshot)
{
    const struct ring_slot *const slot = slot_of(ring, number);

    snapshot_set_schema(snapshot, LOAD(slot->schema));
    snapshot->time_ns = LOAD(slot->time_ns);
    for (size_t i = 0; i < snapshot->schema->reading_count; i++) {
        uint64_t words[WORDS_PER_READING];

        for (size_t j = 0; j < WORDS_PER_READING; j++)
            words[j] = LOAD(slot->words[i * WORDS_PER_READING + j]);
        memcpy(&snapshot->readings[i], words, sizeof(words));
    }
    return LOAD(slot->stamp) == number + 1;
}

/* Returns the first number from `low` on whose snapshot is after a time; at most `high`. */
static uint64_t first_after(const struct ring *ring, uint64_t low, uint64_t high, uint64_t time_ns)
{
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;

        if (time_of(ring, middle) > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct history_span span(const struct history *history)
{
    const struct ring *const ring = (const struct ring *)history;

    for (;;) {
        const uint64_t written = LOAD(ring->written);
        const uint64_t oldest = oldest_held(ring, written);
        const struct history_span result = {time_of(ring, oldest), time_of(ring, written - 1)};

        if (LOAD(slot_of(ring, oldest)->stamp) == oldest + 1)
            return result;
    }
}

static void at(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct ring *const ring = (const struct ring *)history;
    size_t kept = ring->kept_count - 1;

    for (;;) {
        const uint64_t written = LOAD(ring->written);
        const uint64_t oldest = oldest_held(ring, written);
        const uint64_t after = first_after(ring, oldest, written, time_ns);

        if (after == oldest)
            break;
        if (copy_slot(ring, after - 1, snapshot))
            return;
    }
    while (kept && ring->kept[kept].time_ns > time_ns)
        kept--;
    snapshot_copy(snapshot, &ring->kept[kept]);
}

static bool next(const struct history *history, uint64_t time_ns, struct snapshot *snapshot)
{
    const struct ring *const ring = (const struct ring *)history;

    for (;;) {
        const uint64_t written = LOAD(ring->written);
        const uint64_t after = first_after(ring, oldest_held(ring, written), written, time_ns);

        if (after == written && LOAD(ring->written) == written)
            return false;
        if (after < written && copy_slot(ring, after, snapshot))
            return true;
    }
}

struct ring *ring_new(size_t budget_bytes)
{
    struct ring *const ring = must_have(calloc(1, sizeof(*ring)));

    ring->history = (struct history){.span = span, .at = at, .next = next};
    ring->budget_bytes = budget_bytes;
    return ring;
}

void ring_free(struct ring *ring)
{
    for (size_t i = 0; i < ring->kept_count; i++)
        snapshot_free(&ring->kept[i]);
    free(ring->kept);
    free(ring->slots);
    free(ring);
}

void ring_reserve(struct ring *ring, const struct schema *schema)
{
    const uint64_t written = LOAD(ring->written);
    struct ring grown = {
        .slot_bytes = sizeof(struct ring_slot) + schema->reading_count * sizeof(struct reading),
        .first_held = written ? oldest_held(ring, written) : 0,
    };

    if (grown.slot_bytes <= ring->slot_bytes)
        return;
    grown.slot_count = MAX(ring->budget_bytes / grown.slot_bytes, FEWEST_SLOTS);
    grown.slots = must_have(calloc(grown.slot_count, grown.slot_bytes));
    ring->first_held = oldest_held(&grown, written);
    for (uint64_t number = ring->first_held; number < written; number++)
        memcpy(slot_of(&grown, number), slot_of(ring, number), ring->slot_bytes);
    free(ring->slots);
    ring->slots = grown.slots;
    ring->slot_bytes = grown.slot_bytes;
    ring->slot_count = grown.slot_count;
}

void ring_write(struct ring *ring, const struct snapshot *snapshot)
{
    const uint64_t number = LOAD(ring->written);
    struct ring_slot *const slot = slot_of(ring, number);

    STORE(slot->stamp, 0);
    STORE(slot->schema, snapshot->schema);
    STORE(slot->time_ns, snapshot->time_ns);
    for (size_t i = 0; i < snapshot->schema->reading_count; i++) {
        uint64_t words[WORDS_PER_READING];

        memcpy(words, &snapshot->readings[i], sizeof(words));
        for (size_t j = 0; j < WORDS_PER_READING; j++)
            STORE(slot->words[i * WORDS_PER_READING + j], words[j]);
    }
    STORE(slot->stamp, number + 1);
    STORE(ring->written, number + 1);
}

static bool starts_run_or_group(const struct schema *schema, uint64_t time_ns)
{
    for (size_t i = 0; i < schema->group_count; i++)
        if (schema->groups[i].since_ns == time_ns)
            return true;
    return time_ns == 0;
}

void ring_keep(struct ring *ring, const struct snapshot *snapshot)
{
    size_t count = 0;

    for (size_t i = 0; i < ring->kept_count; i++) {
        if (starts_run_or_group(snapshot->schema, ring->kept[i].time_ns))
            ring->kept[count++] = ring->kept[i];
        else
            snapshot_free(&ring->kept[i]);
    }
    ring->kept_count = count + 1;
    ring->kept = must_have(reallocarray(ring->kept, ring->kept_count, sizeof(*ring->kept)));
    ring->kept[count] = (struct snapshot){0};
    snapshot_copy(&ring->kept[count], snapshot);
}

const struct history *ring_history(const struct ring *ring)
{
    return &ring->history;
}

void ring_set_findings(struct ring *ring, struct findings_log *log)
{
    ring->history.findings = log;
}

void ring_set_breakdowns(struct ring *ring, struct breakdown_store *store)
{
    ring->history.breakdowns = store;
}
