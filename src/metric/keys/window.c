#include "percore/metric/keys/window.h"

#include <sys/param.h>

#include "percore/snapshot/breakdown_sum.h"

enum breakdown_kind key_breakdown_kind(enum by by)
{
    if (by == BY_FUNCTION)
        return BREAKDOWN_FUNCTIONS;
    if (by == BY_REGION)
        return BREAKDOWN_REGIONS;
    return by == BY_IRQ ? BREAKDOWN_IRQS : BREAKDOWN_TASKS;
}

bool table_keys_available(const struct history *history, enum by by)
{
    struct breakdown_store *const store = history->breakdowns;

    /* Only a recording has digests. The first breakdown of a live run may be still to come. */
    return store && (!history->digests || store->newest_ns(store, key_breakdown_kind(by)));
}

bool key_window_take(struct arena *arena, const struct history *history, struct period period,
                     const struct bound_group *group, enum by by, struct key_window *window)
{
    const uint64_t since_ns = by == BY_IRQ ? 0 : group->since_ns;

    period.to_ns = MIN(period.to_ns, history->span(history).newest_ns);
    period.from_ns = MIN(MAX(period.from_ns, since_ns), period.to_ns);
    *window = (struct key_window){
        .breakdown = breakdown_of_window(arena, history, key_breakdown_kind(by), period)};
    if (!window->breakdown)
        return false;

    const struct period had = window->breakdown->period;
    const uint64_t from_ns = MAX(had.from_ns, period.from_ns), to_ns = MIN(had.to_ns, period.to_ns);

    window->missed_ns = period.to_ns - period.from_ns - (to_ns - MIN(from_ns, to_ns));
    if (key_breakdown_kind(by) == BREAKDOWN_TASKS)
        window->cgroups = breakdown_of_window(arena, history, BREAKDOWN_CGROUPS, had);
    history->at(history, MIN(MAX(had.from_ns, since_ns), had.to_ns), &window->from);
    history->at(history, had.to_ns, &window->to);
    if (had.to_ns != period.to_ns)
        snapshot_set_schema(&window->to, history_schema_at(history, period.to_ns));
    return true;
}

void key_window_free(struct key_window *window)
{
    snapshot_free(&window->from);
    snapshot_free(&window->to);
    *window = (struct key_window){0};
}

static void mark_counters(const struct breakdown *breakdown, bool *has_counter, size_t count)
{
    for (size_t i = 0; i < breakdown->item_count; i++) {
        const struct breakdown_item *const item = &breakdown->items[i];

        for (size_t j = 0; item->key.kind != KEY_WHOLE_COMMAND && j < item->entry_count; j++)
            for (size_t k = 0; k < item->entries[j].counter_count; k++)
                if (item->entries[j].counts[k].counter < count)
                    has_counter[item->entries[j].counts[k].counter] = true;
    }
    has_counter[breakdown_basis[breakdown->kind]] = true;
    has_counter[KEY_CALLS] |= breakdown->kind == BREAKDOWN_REGIONS;
}

/* Then nothing tells which counters the threads have. */
static bool lacks_calls(const struct breakdown *breakdown)
{
    for (size_t i = 0; i < breakdown->item_count; i++)
        if (breakdown->items[i].key.region)
            return false;
    return breakdown->kind == BREAKDOWN_REGIONS;
}

const bool *key_window_counters(struct arena *arena, const struct key_window *window)
{
    if (window->has_all_counters || lacks_calls(window->breakdown))
        return NULL;

    const size_t count = KEY_FIRST_CHANNEL + window->to.schema->channel_count;
    bool *const has_counter = ARENA_NEW(arena, bool, count);

    mark_counters(window->breakdown, has_counter, count);
    if (window->cgroups) {
        mark_counters(window->cgroups, has_counter, count);
        /* That no cgroup has a quota is known too. */
        has_counter[KEY_PERIODS] = has_counter[KEY_THROTTLED_PERIODS] = true;
    }
    return has_counter;
}
