#include "scaling.h"

static size_t index_of(const struct perf_group_list *list, const struct encoding *encoding)
{
    for (size_t i = 0; i < list->event_count; i++)
        if (list->events[i].encoding == encoding)
            return i;
    return NO_EVENT;
}

static size_t count_groups_with(const struct perf_group_list *list, const struct encoding *a,
                                const struct encoding *b)
{
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++)
        count += perf_group_has(&list->groups[i], a) && perf_group_has(&list->groups[i], b);
    return count;
}

/* Lists each event once. Those in the most groups come first, since only they can be a basis. */
static void list_events(struct arena *arena, struct perf_group_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct perf_group *const group = &list->groups[i];

        for (const struct perf_member *it = group->members; it < group->members + group->count;
             it++) {
            if (index_of(list, it->encoding) != NO_EVENT)
                continue;

            const size_t copies = count_groups_with(list, it->encoding, it->encoding);
            size_t place = list->event_count;

            (void)ARENA_PUSH(arena, list->events, list->event_count);
            for (; place > 0 && list->events[place - 1].copies < copies; place--)
                list->events[place] = list->events[place - 1];
            list->events[place] =
                (struct scaled_event){it->encoding, it->request, {NO_EVENT, NO_EVENT}, copies};
        }
    }
}

/* Returns whether `other` is counted whenever `event` is. */
static bool accompanies(const struct perf_group_list *list, size_t other, size_t event)
{
    const struct scaled_event *const events = list->events;

    return count_groups_with(list, events[event].encoding, events[other].encoding) ==
           events[event].copies;
}

/* Keeps the better basis: cycles, or else the most counted event. Returns whether it changed. */
static bool offer_operand(const struct perf_group_list *list, size_t cycles, size_t event,
                          size_t operand)
{
    size_t *const best = &list->events[event].scaled_by[SCALE_BY_OPERAND];
    const bool is_better =
        operand != NO_EVENT && operand != *best &&
        (operand == cycles || (operand < *best && (*best == NO_EVENT || *best != cycles)));

    if (is_better)
        *best = operand;
    return is_better;
}

/* Gives a ratio's events that share their groups the same basis. Returns whether any changed. */
static bool tie_events(const struct perf_group_list *list, size_t cycles,
                       const struct perf_group *ratio)
{
    const struct scaled_event *const events = list->events;
    bool changed = false;

    for (size_t i = 0; i < ratio->count; i++) {
        const size_t event = index_of(list, ratio->members[i].encoding);

        for (size_t j = 0; j < ratio->count; j++) {
            const size_t other = index_of(list, ratio->members[j].encoding);

            if (accompanies(list, other, event))
                changed |= offer_operand(list, cycles, event,
                                         events[other].copies > events[event].copies
                                             ? other
                                             : events[other].scaled_by[SCALE_BY_OPERAND]);
        }
    }
    return changed;
}

void scaling_choose(struct arena *arena, struct perf_group_list *list,
                    const struct perf_group_list *ratios, const struct encoding *cycles_event)
{
    list_events(arena, list);

    const size_t cycles = index_of(list, cycles_event);

    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < list->groups[i].count; j++)
            list->groups[i].members[j].event = index_of(list, list->groups[i].members[j].encoding);
    for (size_t i = 0; i < list->event_count && cycles != NO_EVENT; i++)
        if (list->events[cycles].copies > list->events[i].copies && accompanies(list, cycles, i))
            list->events[i].scaled_by[SCALE_BY_CYCLES] = cycles;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < ratios->count; i++)
            changed |= perf_groups_cover(list, &ratios->groups[i]) &&
                       tie_events(list, cycles, &ratios->groups[i]);
    }
}
