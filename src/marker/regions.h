/* The regions of the calling thread. The interfaces for C, Fortran and LIKWID all come here. */
#pragma once

#include "shared.h"

#define EXPORTED __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)

enum region_action {
    REGION_REGISTER,
    REGION_BEGIN,
    REGION_END,
    REGION_RESET,
};

/* What a thread has counted in the finished calls of a region, since its set last changed. */
struct region_totals {
    const struct marker_set *set;
    const uint64_t *values;
    bool has_counters;
};

/* A name needs no NUL. Fails outside percore, and if the region is in the wrong state. */
bool percore_regions_act(enum region_action action, const char *name, size_t length);
/* Both pointers are NULL if the thread does not know the region. */
struct region_totals percore_regions_totals(const char *name, size_t length);
/* Makes all threads of the process go on to the next set, at their next begin. */
void percore_regions_next_turn(void);

#pragma GCC visibility pop

/* Outside percore, a call costs only this test. */
static inline bool is_outside_percore(void)
{
    return atomic_load_explicit(&percore_shared_is_absent, memory_order_relaxed);
}
