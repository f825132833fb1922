/*
 * The private state of a thread that has markers, and the records that it fills. What each marker
 * runs is inline, because its many small calls would cost as much as its own work.
 */
#pragma once

#include <string.h>

#include "counters.h"

#pragma GCC visibility push(hidden)

struct region {
    struct marker_record *record; /* NULL if there was no room */
    uint64_t hash;
    uint32_t depth;   /* Only the outermost call of a recursion counts. */
    uint32_t opening; /* that of the counters when the call began */
    int32_t begin_cpu;
    bool is_whole_thread;
    uint64_t *start, *totals;
    char name[MARKER_NAME_BYTES];
};

/* A fork gives the child zeros in place of all this, since the counters stay the parent's. */
struct thread {
    struct marker_header *header; /* NULL until the thread has started */
    volatile bool is_busy;        /* A signal handler that comes now must leave the state alone. */
    uint32_t region_count;
    uint32_t recursion_count; /* the open calls that lie within a call of the same region */
    uint32_t zeroed_opening;  /* the opening of the counters for which `now` was last cleared */
    struct marker_thread identity;
    struct region *latest; /* that of the last marker, which the next one is likely to name */
    struct region *whole;  /* all that the thread counts, while that keeps percore's counters off */
    uint64_t now[MARKER_VALUE_LIMIT];    /* the last reading */
    uint64_t hidden[MARKER_VALUE_LIMIT]; /* what the library's own setting up has counted */
    uint64_t before[MARKER_VALUE_LIMIT];
    struct counters counters;
    uint16_t slots[2 * MARKER_REGION_LIMIT]; /* a hash table of the regions, counted from 1 */
    struct region regions[MARKER_REGION_LIMIT + 1];
    uint64_t values[]; /* for each region's `start` and `totals` */
};

/* Starts the calling thread if need be. Returns NULL outside percore, or without memory. */
struct thread *percore_thread_self(void);
/* Changes to another set of counters. */
void percore_thread_open(struct thread *thread, uint32_t set);

/* Takes a reading into `now`, but for the elapsed time. */
static inline void percore_thread_read(struct thread *thread)
{
    const uint32_t count = thread->counters.value_count;

    percore_counters_read(&thread->counters, thread->now);
    if (thread->zeroed_opening != thread->counters.opening) {
        /* A group that is no longer open must not keep its last values. */
        memset(thread->now + MARKER_FIRST_GROUP, 0,
               (count - MARKER_FIRST_GROUP) * sizeof(uint64_t));
        thread->zeroed_opening = thread->counters.opening;
        percore_counters_read(&thread->counters, thread->now);
    }
}

/* Keeps what was counted since the last reading out of the regions that are open. */
void percore_thread_hide(struct thread *thread);

/* Returns NULL if the thread has too many regions. */
struct region *percore_thread_add_region(struct thread *thread);
/*
 * Gives a region a record for this CPU and the present set. Returns whether it has taken a new one.
 */
bool percore_thread_place(struct thread *thread, struct region *region, int32_t cpu);

static inline void percore_thread_start_call(struct thread *thread, struct region *region)
{
    region->opening = thread->counters.opening;
    for (uint32_t i = MARKER_ELAPSED_NS; i < thread->counters.value_count; i++)
        region->start[i] = thread->now[i] - thread->hidden[i];
}

/* Adds all from the start of the call to the last reading. */
void percore_thread_end_call(struct thread *thread, struct region *region);

#pragma GCC visibility pop
