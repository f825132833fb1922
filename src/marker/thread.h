/* The private state of a thread that has markers, and the records that it fills. */
#pragma once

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
    struct region *whole; /* all that the thread counts, while that keeps percore's counters off */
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
void percore_thread_read(struct thread *thread);
/* Keeps what was counted since the last reading out of the regions that are open. */
void percore_thread_hide(struct thread *thread);

/* Returns NULL if the thread has too many regions. */
struct region *percore_thread_add_region(struct thread *thread);
/*
 * Gives a region a record for this CPU and the present set. Returns whether it has taken a new one.
 */
bool percore_thread_place(struct thread *thread, struct region *region, int32_t cpu);
void percore_thread_start_call(struct thread *thread, struct region *region);
/* Adds all from the start of the call to the last reading. */
void percore_thread_end_call(struct thread *thread, struct region *region);

#pragma GCC visibility pop
