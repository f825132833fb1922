/*
 * Scaling a count by time assumes a steady load, and fails badly when the load's phases fall in
 * step with the turns. So an event is scaled by another that was counted both with it and without.
 */
#include "perf.h"

struct chooser {
    const struct lineup_list *list;
    size_t cycles; /* or NO_EVENT */
};

static size_t index_of(const struct lineup_list *list, const struct encoding *encoding)
{
    for (size_t i = 0; i < list->event_count; i++)
        if (list->events[i].encoding == encoding)
            return i;
    return NO_EVENT;
}

static size_t count_lineups_with(const struct lineup_list *list, const struct encoding *a,
                                 const struct encoding *b)
{
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++)
        count += lineup_has(&list->lineups[i], a) && lineup_has(&list->lineups[i], b);
    return count;
}

/* Those in the most lineups come first, since only they can scale the others. */
static void list_events(struct arena *arena, struct lineup_list *list)
{
    for (const struct lineup *lineup = list->lineups; lineup < list->lineups + list->count;
         lineup++) {
        for (const struct member *it = lineup->members; it < lineup->members + lineup->count;
             it++) {
            if (index_of(list, it->encoding) != NO_EVENT)
                continue;

            const size_t copies = count_lineups_with(list, it->encoding, it->encoding);
            size_t place = list->event_count;

            (void)ARENA_PUSH(arena, list->events, list->event_count);
            for (; place > 0 && list->events[place - 1].copies < copies; place--)
                list->events[place] = list->events[place - 1];
            list->events[place] =
                (struct scaled_event){it->encoding, it->request, {NO_EVENT, NO_EVENT}, copies};
        }
    }
}

/* Whether `other` is counted whenever `event` is. */
static bool accompanies(const struct chooser *chooser, size_t other, size_t event)
{
    const struct scaled_event *const events = chooser->list->events;

    return count_lineups_with(chooser->list, events[event].encoding, events[other].encoding) ==
           events[event].copies;
}

/* Cycles are the steadiest partner, and then the event that is counted most. */
static bool offer_partner(const struct chooser *chooser, size_t event, size_t partner)
{
    size_t *const best = &chooser->list->events[event].scaled_by[BY_PARTNER];
    const bool is_better = partner != NO_EVENT && partner != *best &&
                           (partner == chooser->cycles ||
                            (partner < *best && (*best == NO_EVENT || *best != chooser->cycles)));

    if (is_better)
        *best = partner;
    return is_better;
}

/* Events of a ratio that are in the same lineups must get the same partner, to be scaled alike. */
static bool tie_events(const struct chooser *chooser, const struct lineup *ratio)
{
    const struct scaled_event *const events = chooser->list->events;
    bool changed = false;

    for (size_t i = 0; i < ratio->count; i++) {
        const size_t event = index_of(chooser->list, ratio->members[i].encoding);

        for (size_t j = 0; j < ratio->count; j++) {
            const size_t other = index_of(chooser->list, ratio->members[j].encoding);

            if (accompanies(chooser, other, event))
                changed |= offer_partner(chooser, event,
                                         events[other].copies > events[event].copies
                                             ? other
                                             : events[other].scaled_by[BY_PARTNER]);
        }
    }
    return changed;
}

void scaling_choose(struct arena *arena, struct lineup_list *list, const struct lineup *ratios,
                    size_t ratio_count, const struct encoding *cycles)
{
    list_events(arena, list);

    const struct chooser chooser = {list, index_of(list, cycles)};

    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < list->lineups[i].count; j++)
            list->lineups[i].members[j].event =
                index_of(list, list->lineups[i].members[j].encoding);
    for (size_t i = 0; i < list->event_count && chooser.cycles != NO_EVENT; i++)
        if (list->events[chooser.cycles].copies > list->events[i].copies &&
            accompanies(&chooser, chooser.cycles, i))
            list->events[i].scaled_by[BY_CYCLES] = chooser.cycles;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < ratio_count; i++)
            changed |= lineups_count_together(list, &ratios[i]) && tie_events(&chooser, &ratios[i]);
    }
}
