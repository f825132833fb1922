#include "long_sum.h"

static uint64_t newest_ns(struct breakdown_store *store, enum breakdown_kind kind)
{
    struct breakdown_store *const whole = ((struct long_sum *)store)->whole;

    return whole->newest_ns(whole, kind);
}

static const struct breakdown *find(struct breakdown_store *store, struct arena *arena,
                                    enum breakdown_kind kind, struct period window)
{
    struct long_sum *const sum = (struct long_sum *)store;
    const struct partial_sum *const part = &sum->sums[kind];

    if (part->sum && window.from_ns == part->from_ns && window.to_ns >= part->reached_ns)
        return breakdown_copy(arena, breakdown_sum_result(part->sum));
    return sum->whole->find(sum->whole, arena, kind, window);
}

static void drop(struct partial_sum *part, uint64_t from_ns)
{
    if (part->sum)
        breakdown_sum_free(part->sum);
    *part = (struct partial_sum){NULL, from_ns, from_ns, from_ns};
}

/* Adds the next breakdown that lies wholly in the window. Returns false if there is none. */
static bool add_next(struct breakdown_store *whole, enum breakdown_kind kind,
                     struct partial_sum *part, uint64_t to_ns)
{
    struct arena arena = {0};
    const struct breakdown *const next =
        whole->find(whole, &arena, kind, (struct period){part->reached_ns, to_ns});
    const bool straddles = next && next->period.from_ns < part->reached_ns;
    const bool goes_on = next && next->period.to_ns <= to_ns && !(straddles && part->sum);

    if (goes_on && straddles) {
        part->from_ns = next->period.to_ns;
    } else if (goes_on) {
        part->sum = part->sum ?: breakdown_sum_new(kind, WINDOW_KEY_LIMIT);
        breakdown_sum_append(part->sum, next);
    }
    if (goes_on)
        part->reached_ns = next->period.to_ns;
    arena_free(&arena);
    return goes_on;
}

bool long_sum_advance(struct long_sum *sum, struct breakdown_store *whole, enum breakdown_kind kind,
                      struct period window, uint64_t deadline_ns)
{
    struct partial_sum *const part = &sum->sums[kind];

    sum->store = (struct breakdown_store){.newest_ns = newest_ns, .find = find};
    sum->whole = whole;
    if (part->asked_ns != window.from_ns || part->reached_ns > window.to_ns)
        drop(part, window.from_ns);
    while (part->reached_ns < window.to_ns && add_next(whole, kind, part, window.to_ns))
        if (clock_now_ns() > deadline_ns)
            return part->reached_ns == window.to_ns;
    return true;
}

void long_sum_free(struct long_sum *sum)
{
    for (size_t kind = 0; kind < BREAKDOWN_KIND_COUNT; kind++)
        drop(&sum->sums[kind], 0);
}
