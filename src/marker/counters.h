/* The counters of one thread. Without them, a reading still has the elapsed and the CPU time. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <time.h>

#include "percore/marker/layout.h"

#pragma GCC visibility push(hidden)

struct open_group {
    uint32_t first_value, member_count;
    bool is_uncore;
    uint64_t cpu_time_offset_ns; /* the thread's CPU time less the group's enabled time */
};

/* Set `header` and zero the rest. */
struct counters {
    struct marker_header *header;
    uint32_t set, value_count;
    uint32_t opening; /* Only readings of the same opening have counts that can be subtracted. */
    uint32_t group_count;
    bool uses_rdpmc, has_pinned, may_not_pin;
    struct open_group groups[MARKER_GROUP_LIMIT];
    /* By value. A member whose page is mapped needs no descriptor, so it has -1. */
    int fds[MARKER_VALUE_LIMIT];
    const struct perf_event_mmap_page *pages[MARKER_VALUE_LIMIT];
};

/*
 * Growing the table of descriptors takes milliseconds once there are threads, so it is done early.
 */
void percore_counters_prepare(void);
/* Opens a set in place of the last. If that fails, it tells percore why. */
void percore_counters_open(struct counters *counters, uint32_t set);
void percore_counters_close(struct counters *counters);
/*
 * Fills in `value_count` values from MARKER_CPU_TIME_NS on, but none of a group that is not open.
 */
void percore_counters_read(struct counters *counters, uint64_t *values);

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t percore_counters_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

#pragma GCC visibility pop
