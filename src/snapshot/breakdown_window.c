/* Sums the breakdowns that a history has for a window. */
#include <sys/param.h>

#include "percore/snapshot/breakdown_sum.h"

/* The newest breakdown may stand for a window that starts this long after its end. */
#define NEAR_NS (2 * NS_PER_S)

/* A breakdown belongs to a window that holds its middle. One that is longer belongs to it too. */
static bool belongs(struct period part, struct period window, bool is_first)
{
    const uint64_t middle_ns = part.from_ns + (part.to_ns - part.from_ns) / 2;

    if (is_first && part.from_ns < window.to_ns && part.to_ns >= window.to_ns)
        return true;
    return middle_ns >= window.from_ns && middle_ns < window.to_ns;
}

const struct breakdown *breakdown_of_window(struct arena *arena, const struct history *history,
                                            enum breakdown_kind kind, struct period window)
{
    struct breakdown_store *const store = history->breakdowns;
    const uint64_t newest_ns = store ? store->newest_ns(store, kind) : 0;

    if (!newest_ns || (window.from_ns != HISTORY_LATEST && window.from_ns > newest_ns + NEAR_NS))
        return NULL;
    window.to_ns = MAX(MIN(window.to_ns, newest_ns), 1);
    window.from_ns = MIN(window.from_ns, window.to_ns - 1);

    struct breakdown_sum *const sum = breakdown_sum_new(kind, WINDOW_KEY_LIMIT);
    uint64_t summed_ns = 0;

    for (uint64_t reached_ns = window.from_ns; reached_ns < window.to_ns;) {
        struct arena scratch = {0};
        const struct breakdown *const part =
            store->find(store, &scratch, kind, (struct period){reached_ns, window.to_ns});

        if (part && part->period.from_ns >= summed_ns &&
            belongs(part->period, window, !summed_ns)) {
            breakdown_sum_append(sum, part);
            summed_ns = part->period.to_ns;
        }
        reached_ns = part ? part->period.to_ns : window.to_ns;
        arena_free(&scratch);
    }

    const struct breakdown *const result =
        summed_ns ? breakdown_copy(arena, breakdown_sum_result(sum)) : NULL;

    breakdown_sum_free(sum);
    return result;
}

uint64_t breakdown_next_ns(const struct history *history, enum breakdown_kind kind,
                           uint64_t time_ns)
{
    struct breakdown_store *const store = history->breakdowns;
    struct arena scratch = {0};
    const struct breakdown *const next =
        store ? store->find(store, &scratch, kind, (struct period){time_ns, time_ns}) : NULL;
    const uint64_t end_ns = next ? next->period.to_ns : 0;

    arena_free(&scratch);
    return end_ns;
}
