#include "thread.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "shared.h"

/* Threads that keep moving between CPUs leave the last records to new regions. */
#define MOVING_RECORD_LIMIT (MARKER_RECORD_LIMIT / 4 * 3)

static _Thread_local struct thread *self;
static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static size_t thread_bytes(const struct marker_header *header)
{
    return sizeof(struct thread) +
           (size_t)(MARKER_REGION_LIMIT + 1) * 2 * header->value_room * sizeof(uint64_t);
}

void percore_thread_hide(struct thread *thread)
{
    const uint32_t count = thread->counters.value_count;

    memcpy(thread->before, thread->now, count * sizeof(uint64_t));
    percore_thread_read(thread);
    for (uint32_t i = MARKER_CPU_TIME_NS; i < count; i++)
        thread->hidden[i] += thread->now[i] - thread->before[i];
}

struct region *percore_thread_add_region(struct thread *thread)
{
    const size_t room = thread->header->value_room;

    if (thread->region_count > MARKER_REGION_LIMIT)
        return NULL;
    struct region *const region = &thread->regions[thread->region_count];

    region->start = thread->values + 2 * room * thread->region_count++;
    region->totals = region->start + room;
    memset(region->start, 0, 2 * room * sizeof(uint64_t)); /* Its page faults are best taken now. */
    return region;
}

bool percore_thread_place(struct thread *thread, struct region *region, int32_t cpu)
{
    struct marker_record *const old = region->record;
    const bool has_same_set = old && old->set == thread->counters.set;

    if (has_same_set && old->cpu == cpu)
        return false;
    struct marker_record *const record = percore_shared_claim(
        thread->header, has_same_set ? MOVING_RECORD_LIMIT : MARKER_RECORD_LIMIT);

    if (!record && has_same_set)
        return false;
    if (old && !has_same_set)
        memset(region->totals, 0, thread->header->value_room * sizeof(uint64_t));
    if (old) {
        old->is_open = false;
        old->state = MARKER_RETIRED;
    }
    region->record = record;
    if (!record)
        return false;
    record->is_whole_thread = region->is_whole_thread;
    record->set = thread->counters.set;
    record->cpu = cpu;
    record->begin_cpu = cpu;
    record->thread = thread->identity;
    memcpy(record->name, region->name, sizeof(record->name));
    record->state = MARKER_LIVE;
    return true;
}

static void add_to_total(struct region *region, uint32_t value, uint64_t gain)
{
    _Atomic uint64_t *const total = &region->record->totals[value];

    region->totals[value] += gain;
    atomic_store_explicit(total, atomic_load_explicit(total, memory_order_relaxed) + gain,
                          memory_order_release);
}

void percore_thread_end_call(struct thread *thread, struct region *region)
{
    struct marker_record *const record = region->record;
    const uint32_t count = region->opening == thread->counters.opening
                               ? thread->counters.value_count
                               : MARKER_FIRST_GROUP;

    if (!record) {
        thread->header->dropped_calls += !region->is_whole_thread;
        return;
    }
    const uint32_t sequence = atomic_load_explicit(&record->sequence, memory_order_relaxed);

    atomic_store_explicit(&record->sequence, sequence + 1, memory_order_relaxed);
    /* Two clocks may serve the ends of a call, so a very short one can come out negative. */
    for (uint32_t i = MARKER_ELAPSED_NS; i < count; i++) {
        const int64_t gain = (int64_t)(thread->now[i] - thread->hidden[i] - region->start[i]);

        add_to_total(region, i, (uint64_t)MAX(gain, 0));
    }
    add_to_total(region, MARKER_CALLS, 1);
    atomic_store_explicit(&record->last_end_ns, thread->now[MARKER_ELAPSED_NS],
                          memory_order_relaxed);
    atomic_store_explicit(&record->begin_cpu, region->begin_cpu, memory_order_relaxed);
    atomic_store_explicit(&record->sequence, sequence + 2, memory_order_release);
}

/* Gives percore the rest of what the thread has counted, and the name that it has now. */
static void publish(struct thread *thread)
{
    percore_thread_read(thread);
    thread->now[MARKER_ELAPSED_NS] = percore_counters_now_ns();
    if (thread->whole) {
        percore_thread_end_call(thread, thread->whole);
        percore_thread_start_call(thread, thread->whole);
    }
    prctl(PR_GET_NAME, thread->identity.name);
    for (uint32_t i = 0; i < thread->region_count; i++)
        if (thread->regions[i].record)
            memcpy(thread->regions[i].record->thread.name, thread->identity.name,
                   sizeof(thread->identity.name));
}

void percore_thread_open(struct thread *thread, uint32_t set)
{
    if (thread->whole)
        publish(thread);
    percore_counters_open(&thread->counters, set);
    thread->whole = thread->counters.has_pinned ? &thread->regions[0] : NULL;
    if (thread->whole)
        percore_thread_place(thread, thread->whole, sched_getcpu());
    percore_thread_read(thread);
    thread->now[MARKER_ELAPSED_NS] = percore_counters_now_ns();
    percore_thread_start_call(thread, &thread->regions[0]);
}

static void end_thread(void *state)
{
    struct thread *const thread = state;
    struct marker_header *const header = thread->header;

    self = NULL;
    if (header) {
        publish(thread);
        for (uint32_t i = 0; i < thread->region_count; i++)
            if (thread->regions[i].record)
                thread->regions[i].record->state = MARKER_RETIRED;
        percore_counters_close(&thread->counters);
        percore_shared_leave(header, &thread->identity);
    }
    munmap(thread, thread_bytes(percore_shared_attach()));
}

/* malloc is not used, because the program may have markers in its own, or in a signal handler. */
static struct thread *map_thread(const struct marker_header *header)
{
    const size_t bytes = thread_bytes(header);
    void *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    if (madvise(memory, bytes, MADV_WIPEONFORK) == 0)
        return memory;
    munmap(memory, bytes);
    return NULL;
}

static struct thread *start_thread(void)
{
    struct marker_header *const header = percore_shared_attach();
    struct thread *const thread = header ? (self = self ?: map_thread(header)) : NULL;

    if (!thread || thread->is_busy)
        return thread;
    thread->is_busy = true;
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    thread->identity = percore_shared_join(header);
    thread->counters.header = thread->header = header;
    percore_thread_add_region(thread)->is_whole_thread = true;
    thread->counters.set = MARKER_SET_LIMIT; /* The first begin opens the right one. */
    thread->counters.value_count = MARKER_FIRST_GROUP;
    thread->is_busy = false;
    return thread;
}

struct thread *percore_thread_self(void)
{
    struct thread *const thread = self;

    return thread && thread->header ? thread : start_thread();
}

/* The program may later clear its environment or close its descriptors. */
__attribute__((constructor)) static void load(void)
{
    const int saved_errno = errno;

    if (percore_shared_attach()) {
        has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
        percore_counters_prepare();
    }
    errno = saved_errno;
}

/* The library may be part of a plug-in that is unloaded, after which no thread may call it. */
__attribute__((destructor)) static void unload(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
    if (self && self->header && !self->is_busy)
        publish(self);
}
