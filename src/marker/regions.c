#include "regions.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "thread.h"

enum {
    HASH_DIGITS = 8,
    /* A longer name ends in '~' and its hash, so that two such names stay apart. */
    KEPT_NAME_BYTES = MARKER_NAME_BYTES - 2 - HASH_DIGITS,
};

struct name {
    const char *bytes;
    size_t length;
};

static _Atomic uint32_t turn;

/* This is FNV-1a. */
static uint64_t hash_of(struct name name)
{
    uint64_t hash = UINT64_C(14695981039346656037);

    for (size_t i = 0; i < name.length; i++)
        hash = (hash ^ (uint8_t)name.bytes[i]) * UINT64_C(1099511628211);
    return hash;
}

static uint16_t *slot_of(struct thread *thread, struct name name, uint64_t hash)
{
    for (uint64_t place = hash >> 32;; place++) {
        uint16_t *const slot = &thread->slots[place % (sizeof(thread->slots) / sizeof(*slot))];
        const struct region *const region = &thread->regions[*slot];

        if (!*slot || (region->hash == hash &&
                       memcmp(region->name, name.bytes, MIN(name.length, KEPT_NAME_BYTES)) == 0))
            return slot;
    }
}

static struct region *look_up(struct thread *thread, struct name name)
{
    const uint16_t number = *slot_of(thread, name, hash_of(name));

    thread->latest = number ? &thread->regions[number] : NULL;
    return thread->latest;
}

static inline struct region *find(struct thread *thread, struct name name)
{
    struct region *const latest = thread->latest;
    const bool is_latest = latest && name.length <= KEPT_NAME_BYTES && !latest->name[name.length] &&
                           memcmp(latest->name, name.bytes, name.length) == 0;

    return is_latest ? latest : look_up(thread, name);
}

static void copy_name(struct region *region, struct name name)
{
    memcpy(region->name, name.bytes, MIN(name.length, sizeof(region->name) - 1));
    if (name.length < sizeof(region->name))
        return;
    region->name[KEPT_NAME_BYTES] = '~';
    for (int i = 0; i < HASH_DIGITS; i++)
        region->name[KEPT_NAME_BYTES + 1 + i] = "0123456789abcdef"[region->hash >> 4 * i & 15];
}

static inline void open_present_set(struct thread *thread)
{
    const struct marker_header *const header = thread->header;
    const uint32_t set = header->has_turns ? turn % header->set_count : header->present_set;

    if (set != thread->counters.set)
        percore_thread_open(thread, set);
}

/* Adds the region too if it is NULL. The regions around it are not charged with the new pages. */
static struct region *add_record(struct thread *thread, struct region *region, struct name name)
{
    if (!region && thread->region_count > MARKER_REGION_LIMIT)
        return NULL;
    percore_thread_read(thread);
    if (!region) {
        region = percore_thread_add_region(thread);
        region->hash = hash_of(name);
        copy_name(region, name);
        *slot_of(thread, name, region->hash) = (uint16_t)(region - thread->regions);
        prctl(PR_GET_NAME, thread->identity.name);
    }
    percore_thread_place(thread, region, sched_getcpu());
    percore_thread_hide(thread);
    return region;
}

static inline struct region *find_or_add(struct thread *thread, struct name name)
{
    struct region *const region = find(thread, name);

    return region && region->record ? region : add_record(thread, region, name);
}

static void mark_open(struct region *region, bool is_open)
{
    if (region->record)
        atomic_store_explicit(&region->record->is_open, is_open, memory_order_relaxed);
}

static bool prepare(struct thread *thread, struct name name)
{
    open_present_set(thread);
    return find_or_add(thread, name);
}

/* The counters are read last here and first in `end`, so a region holds little of the library. */
static bool begin(struct thread *thread, struct name name)
{
    open_present_set(thread);
    struct region *const region = find_or_add(thread, name);

    if (!region)
        return false;
    if (region->depth++) {
        thread->recursion_count++;
        return true;
    }
    mark_open(region, true);
    region->begin_cpu = thread->header->is_hybrid ? sched_getcpu() : MARKER_NO_CPU;
    thread->now[MARKER_ELAPSED_NS] = percore_counters_now_ns();
    percore_thread_read(thread);
    percore_thread_start_call(thread, region);
    return true;
}

static bool end_unbegun(struct thread *thread, struct name name)
{
    open_present_set(thread);
    const struct region *const region = find_or_add(thread, name);

    if (region && region->record)
        region->record->totals[MARKER_UNBEGUN_ENDS]++;
    else
        thread->header->dropped_calls++;
    return false;
}

static bool end(struct thread *thread, struct name name)
{
    struct region *region = thread->recursion_count ? find(thread, name) : NULL;

    if (region && region->depth > 1) {
        region->depth--;
        thread->recursion_count--;
        return true;
    }
    percore_thread_read(thread);
    thread->now[MARKER_ELAPSED_NS] = percore_counters_now_ns();
    region = region ?: find(thread, name);
    if (!region || !region->depth)
        return end_unbegun(thread, name);

    const bool has_moved = percore_thread_place(thread, region, sched_getcpu());

    region->depth = 0;
    percore_thread_end_call(thread, region);
    mark_open(region, false);
    if (thread->whole) {
        percore_thread_end_call(thread, thread->whole);
        percore_thread_start_call(thread, thread->whole);
    }
    if (has_moved)
        percore_thread_hide(thread);
    return true;
}

/* What percore has shown or recorded cannot be taken back, so there the calls stay. */
static bool reset(struct thread *thread, struct name name)
{
    struct region *const region = find(thread, name);

    if (!region || region->depth)
        return false;
    memset(region->totals, 0, thread->header->value_room * sizeof(uint64_t));
    if (thread->header->is_read_at_end && region->record) {
        region->record->state = MARKER_DISCARDED;
        region->record = NULL;
        percore_shared_discard(thread->header, &thread->identity, region->name);
    }
    return true;
}

/* A switch, unlike a table, lets the compiler inline the actions. */
static bool act(struct thread *thread, enum region_action action, struct name name)
{
    switch (action) {
    case REGION_BEGIN:
        return begin(thread, name);
    case REGION_END:
        return end(thread, name);
    case REGION_REGISTER:
        return prepare(thread, name);
    default:
        return reset(thread, name);
    }
}

bool percore_regions_act(enum region_action action, const char *name, size_t length)
{
    const int saved_errno = errno;
    struct thread *const thread = percore_thread_self();
    bool is_done = false;

    if (thread && !thread->is_busy) {
        thread->is_busy = true;
        atomic_signal_fence(memory_order_seq_cst);
        is_done = act(thread, action, (struct name){name, length});
        atomic_signal_fence(memory_order_seq_cst);
        thread->is_busy = false;
    } else if (action == REGION_END && percore_shared_attach()) {
        percore_shared_attach()->dropped_calls++;
    }
    errno = saved_errno;
    return is_done;
}

struct region_totals percore_regions_totals(const char *name, size_t length)
{
    struct thread *const thread = percore_thread_self();
    const struct region *const region =
        thread && !thread->is_busy ? find(thread, (struct name){name, length}) : NULL;

    if (!region || !region->record)
        return (struct region_totals){0};
    return (struct region_totals){&thread->header->sets[region->record->set], region->totals,
                                  thread->counters.group_count > 0};
}

void percore_regions_next_turn(void)
{
    turn++;
}
