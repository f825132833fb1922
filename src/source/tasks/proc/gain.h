/* What one key has used between two reads of /proc, before it is placed on CPUs. */
#pragma once

#include "percore/snapshot/breakdown.h"

enum {
    TASK_QUANTITY_COUNT = KEY_SYSTEM_NS + 1,
};

#define OF_QUANTITY(quantity) (1U << (quantity))
/* What /proc still tells of threads and children that have ended. */
#define LASTING_QUANTITIES                                                           \
    (OF_QUANTITY(KEY_TIME_NS) | OF_QUANTITY(KEY_FAULTS) | OF_QUANTITY(KEY_USER_NS) | \
     OF_QUANTITY(KEY_SYSTEM_NS))

struct usage {
    uint64_t of[TASK_QUANTITY_COUNT]; /* by enum key_quantity */
};

struct gain {
    struct key key;
    struct usage usage;
    uint32_t quantities;       /* the OF_QUANTITY bits of those that are known */
    uint32_t cpu, earlier_cpu; /* where it was last seen, and the time before; or NO_CPU */
    int32_t affinity_tid;      /* It ran on CPUs that this thread may use; 0 if unknown. */
};

static inline void usage_add(struct usage *total, const struct usage *more)
{
    for (size_t i = 0; i < TASK_QUANTITY_COUNT; i++)
        total->of[i] += more->of[i];
}

/* Returns by how much each quantity of `a` exceeds that of `b`, or 0 where it does not. */
static inline struct usage usage_beyond(const struct usage *a, const struct usage *b)
{
    struct usage excess;

    for (size_t i = 0; i < TASK_QUANTITY_COUNT; i++)
        excess.of[i] = a->of[i] > b->of[i] ? a->of[i] - b->of[i] : 0;
    return excess;
}

static inline struct usage usage_share(const struct usage *whole, uint64_t time_ns)
{
    struct usage part = *whole;

    for (size_t i = 0; i < TASK_QUANTITY_COUNT && time_ns < whole->of[KEY_TIME_NS]; i++)
        part.of[i] = (uint64_t)((uint128)whole->of[i] * time_ns / whole->of[KEY_TIME_NS]);
    return part;
}
